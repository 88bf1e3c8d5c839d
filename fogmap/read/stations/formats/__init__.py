"""The layouts that are recognised, each a `Format`."""

from fogmap.read.stations.formats import ghcnh, iem, isd, kma, knmi, rp5

AGENCIES = (knmi.KNMI, kma.API, kma.PORTAL, rp5.RP5, iem.IEM, isd.ISD, ghcnh.GHCNH)
