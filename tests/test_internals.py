"""What fogmap/internals relies on in other libraries. A failure here names the file to mend."""

import ast
import pickle
from pathlib import Path

import numba
import numpy as np
import pytest
import xarray as xr
import zarr
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import fogmap
from fogmap.internals import of_dask, of_numba, of_sklearn, of_xarray, of_zarr
from fogmap.read.reanalysis.field import Field

PACKAGE = Path(fogmap.__file__).parent
OF_NAMED_TUPLES = {"_replace", "_fields", "_asdict"}
ROWS = np.random.default_rng(0).normal(size=(200, 3))
LABELS = ROWS[:, 0] > 0


def test_dask_still_keeps_what_an_array_was_made_from(simulation, tmp_path):
    simulation.cube[["t2m"]].isel(time=slice(24)).to_netcdf(tmp_path / "day.nc")
    array = fogmap.open_reanalysis(tmp_path / "day.nc").t2m.data
    assert isinstance(of_dask.wrapped_array(array), Field), (
        "dask no longer keeps it as 'original-<name>', so maps read whole chunks: see of_dask.py"
    )
    assert of_dask.wrapped_array(array + 1) is None


def test_numba_still_turns_its_reference_counts_off():
    allocating = numba.njit(**of_numba.WITHOUT_REFERENCE_COUNTS)(lambda: np.empty(3))
    try:
        allocating()
    except numba.TypingError:  # It cannot allocate without them.
        return
    pytest.fail("numba ignores '_nrt', so the inner loops are slow: see of_numba.py")


@pytest.mark.parametrize(
    ("estimator", "attributes"),
    [
        (HistGradientBoostingClassifier(max_iter=2), "_predictors _bin_mapper _preprocessor"),
        (GradientBoostingClassifier(n_estimators=2), "_raw_predict_init"),
        (KNeighborsClassifier(), "_y _fit_X"),
        (SVC(), "_n_support _dual_coef_ _intercept_ _probA _probB"),
    ],
)
def test_scikit_learn_still_has_the_private_arrays(estimator, attributes):
    estimator.fit(ROWS, LABELS)
    gone = [name for name in attributes.split() if not hasattr(estimator, name)]
    assert not gone, f"{type(estimator).__name__} no longer has {gone}: see of_sklearn.py"
    of_sklearn.check_indices(estimator)


def test_histogram_trees_still_have_their_fields():
    estimator = HistGradientBoostingClassifier(max_iter=2).fit(ROWS, LABELS)
    ((first, _second),) = of_sklearn.histogram_trees(estimator)
    assert first["feature"][0] == 0 and abs(first["threshold"][0]) < 0.1, "see of_sklearn.py"


def test_xarray_still_reads_only_what_is_indexed():
    asked = []

    def read(key):
        asked.append(key)
        return ROWS[key]

    variable = xr.Variable(("row", "column"), of_xarray.lazy_array(read, ROWS.shape, float))
    part = variable[5:8]
    assert not asked, "xarray no longer keeps the array on disk: see of_xarray.py"
    np.testing.assert_array_equal(part, ROWS[5:8])
    assert [ROWS[key].shape for key in asked] == [(3, 3)], "see of_xarray.py"
    assert pickle.loads(pickle.dumps(of_xarray.lazy_array(ROWS.__getitem__, ROWS.shape, float)))


def test_zarr_still_writes_chunks_before_their_metadata():
    described, files = zarr.storage.MemoryStore(), {}
    zarr.create_array(described, name="a", shape=(4,), chunks=(2,), dtype="f4", zarr_format=2)
    of_zarr.array_without_metadata("a", described, zarr.storage.MemoryStore(files))[:] = 1
    assert sorted(files) == ["a/0", "a/1"], "see of_zarr.py"


def test_no_other_folder_touches_what_a_library_keeps_private():
    trees = {
        file: ast.parse(file.read_text("utf-8"))
        for file in PACKAGE.rglob("*.py")
        if file.parent.name != "internals"
    }
    for file, tree in trees.items():
        nodes = list(ast.walk(tree))
        own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
        own |= {node.attr for node in attributes if ast.unparse(node.value) == "self"}
        imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
        used = {node.attr for node in attributes}
        used |= {alias.name for node in imports for alias in node.names}
        used |= {part for node in imports for part in node.module.split(".")}
        private = {name for name in used if name.startswith("_") and not name.endswith("__")}
        assert private <= own | OF_NAMED_TUPLES, file
