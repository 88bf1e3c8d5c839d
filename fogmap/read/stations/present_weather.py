"""Present weather as CF flags, which add up: fog in rain is FOG + RAIN.

0 means that the station looked and saw none of them. NaN means that it did not look.
"""

FOG, RAIN, SNOW = 1, 2, 4
