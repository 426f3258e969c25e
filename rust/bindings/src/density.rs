//! DBSCAN: on a grid for points and places, or from pairs of neighbours that a search has found.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use patternkit_core::data::{Matrix, Values};
use patternkit_core::error::Result;
use patternkit_core::runtime::{Run, memory};
use patternkit_learn::density::{Forest, cluster_on_grid};
use patternkit_spatial::sphere;
use pyo3::prelude::*;

use crate::arrays::FloatArray;
use crate::runtime::{detached, to_python};

/// The label of each row and whether it is a core, or `None` if a grid does not suit the data.
type Clusters<'py> = Option<(Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<bool>>)>;

/// The greatest sum of squares up to `most` that `distance`, which never falls, takes within `eps`.
fn reach(distance: impl Fn(f64) -> f64, eps: f64, most: f64) -> f64 {
    let (mut within, mut beyond) = (0, most.to_bits() + 1);
    while beyond - within > 1 {
        let middle = within.midpoint(beyond);
        *if distance(f64::from_bits(middle)) <= eps { &mut within } else { &mut beyond } = middle;
    }
    f64::from_bits(within)
}

fn clusters(
    py: Python<'_>,
    rows: FloatArray,
    n_jobs: Option<isize>,
    find: impl FnOnce(Matrix, &Run) -> Result<Option<(Vec<i64>, Vec<bool>)>> + Send,
) -> PyResult<Clusters<'_>> {
    let found = rows.view(py, |rows| detached(py, n_jobs, None, |run| find(rows, run)))?;
    Ok(found.map(|(labels, are_cores)| (labels.into_pyarray(py), are_cores.into_pyarray(py))))
}

/// Under Euclidean distance or, without `takes_root`, its square.
#[pyfunction]
pub fn cluster_points(
    py: Python<'_>,
    points: FloatArray,
    eps: f64,
    takes_root: bool,
    min_samples: usize,
    n_jobs: Option<isize>,
) -> PyResult<Clusters<'_>> {
    let reach = if takes_root { reach(f64::sqrt, eps, f64::MAX) } else { eps };
    clusters(py, points, n_jobs, |points, run| cluster_on_grid(&points, reach, min_samples, run))
}

/// For latitudes and longitudes in degrees, as unit vectors.
#[pyfunction]
pub fn cluster_places(
    py: Python<'_>,
    places: FloatArray,
    metres: f64,
    min_samples: usize,
    n_jobs: Option<isize>,
) -> PyResult<Clusters<'_>> {
    // Beyond a quarter of the way round, the index measures from the antipode instead.
    if metres >= sphere::metres(2.0) {
        return Ok(None);
    }
    clusters(py, places, n_jobs, |places, run| {
        let mut values = memory::with_capacity(places.rows * sphere::AXES)?;
        run.alone(|checkpoint| {
            (0..places.rows).try_for_each(|row| {
                values
                    .extend(&sphere::embed(places.get(row, 0), places.get(row, 1))[..sphere::AXES]);
                checkpoint.spend(200)
            })
        })?;
        let points =
            Matrix { values: Values::F64(&values), rows: places.rows, columns: sphere::AXES };
        cluster_on_grid(&points, reach(sphere::metres, metres, 2.0), min_samples, run)
    })
}

/// Gathers the cores into clusters, from batches of neighbours.
#[pyclass(frozen, module = "patternkit._native")]
pub struct CoreLinks {
    forest: Forest,
    are_cores: Vec<bool>,
}

#[pymethods]
impl CoreLinks {
    #[new]
    fn new(are_cores: PyReadonlyArray1<bool>) -> PyResult<Self> {
        let are_cores =
            memory::collect(are_cores.as_slice()?.iter().copied()).map_err(to_python)?;
        Ok(Self { forest: Forest::new(are_cores.len()).map_err(to_python)?, are_cores })
    }

    /// Joins each of some cores with its neighbour, if that is a core too.
    fn join(&self, cores: PyReadonlyArray1<i64>, others: PyReadonlyArray1<i64>) -> PyResult<()> {
        for (&core, &other) in cores.as_slice()?.iter().zip(others.as_slice()?) {
            if self.are_cores[other as usize] {
                self.forest.merge(core as usize, other as usize);
            }
        }
        Ok(())
    }

    /// The cluster of each core, and -1 for any other row.
    fn labels<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let cores = self.are_cores.iter().enumerate().map(|(row, is_core)| is_core.then_some(row));
        Ok(self.forest.labels(cores).map_err(to_python)?.into_pyarray(py))
    }
}
