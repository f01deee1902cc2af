//! The small models in `graphs`, which `graphs/README.md` describes.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use neonconv_onnx::{Context, ElementType, Model, Options, Session, Tensor};

/// One test caps the memory of the process and then fills it, so they take turns.
static MEMORY: Mutex<()> = Mutex::new(());

/// A file of f32 or of i64.
struct Array {
    dims: Vec<usize>,
    floats: Option<Vec<f32>>,
    ints: Vec<i64>,
}

impl Array {
    fn all(folder: &Path, role: &str) -> Vec<Self> {
        let read = |bytes: Vec<u8>| {
            let file = || npyz::NpyFile::new(&bytes[..]).unwrap();
            let dims = file().shape().iter().map(|&size| size as usize).collect();
            Self {
                dims,
                floats: file().into_vec().ok(),
                ints: file().into_vec().unwrap_or_default(),
            }
        };
        (0..)
            .map_while(|index| fs::read(folder.join(format!("{role}_{index}.npy"))).ok())
            .map(read)
            .collect()
    }

    fn tensor(&self) -> Tensor<'_> {
        let floats = self.floats.as_ref().map(|floats| Tensor::new(&self.dims, floats));
        floats.unwrap_or_else(|| Tensor::new(&self.dims, &self.ints)).unwrap()
    }
}

fn numbers(tensor: Tensor<'_>) -> Vec<f64> {
    match tensor.element_type() {
        ElementType::F32 => tensor.values::<f32>().unwrap().iter().map(|&x| x.into()).collect(),
        _ => tensor.values::<i64>().unwrap().iter().map(|&x| x as f64).collect(),
    }
}

fn cases() -> Vec<PathBuf> {
    let entries = fs::read_dir("tests/graphs").unwrap().map(|entry| entry.unwrap().path());
    let mut cases = Vec::from_iter(entries.filter(|path| path.is_dir()));
    cases.sort();
    assert!(!cases.is_empty());
    cases
}

fn check(session: &mut Session, folder: &Path, tolerance: f64) {
    let (inputs, wanted) = (Array::all(folder, "input"), Array::all(folder, "output"));
    let inputs = Vec::from_iter(inputs.iter().map(Array::tensor));
    session.run(&inputs).unwrap_or_else(|error| panic!("{folder:?}: {error}"));
    assert_eq!(
        harness::allocator::allocations(|| assert!(session.run(&inputs).is_ok())),
        0,
        "{folder:?}"
    );
    let outputs = session.run(&inputs).unwrap();
    assert_eq!(outputs.len(), wanted.len(), "{folder:?}");
    for (got, want) in outputs.iter().zip(wanted.iter().map(Array::tensor)) {
        assert_eq!(
            (got.element_type(), got.dims()),
            (want.element_type(), want.dims()),
            "{folder:?}"
        );
        for (got, want) in numbers(got).into_iter().zip(numbers(want)) {
            let is_close =
                want.is_finite() && (got - want).abs() <= tolerance * want.abs().max(1.0);
            assert!(
                is_close || got == want || got.is_nan() && want.is_nan(),
                "{folder:?}: {got}, not {want}"
            );
        }
    }
}

#[test]
fn each_case_gives_its_outputs_and_a_warm_run_allocates_nothing() {
    let _turn = MEMORY.lock();
    for case in cases() {
        let settings: serde_json::Value =
            serde_json::from_slice(&fs::read(case.join("case.json")).unwrap()).unwrap();
        let is_f16 = case.file_name().unwrap().to_str().unwrap().contains("f16");
        for f16 in [false].into_iter().chain(is_f16.then_some(true)) {
            let model = Model::load(case.join("model.onnx"), &Options::default().f16(f16)).unwrap();
            let mut session = model.session(Context::new());
            for folder in [case.clone(), case.join("then"), case.clone()]
                .iter()
                .filter(|folder| folder.exists())
            {
                check(&mut session, folder, settings["tolerance"].as_f64().unwrap());
            }
        }
    }
}

/// Limits the process's memory while it lives. It holds the limit to put back for the other tests.
#[cfg(target_os = "linux")]
struct MemoryCap(libc::rlimit);

#[cfg(target_os = "linux")]
impl MemoryCap {
    fn new(bytes: libc::rlim_t) -> Self {
        let mut before = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: both pointers are to a live `rlimit`.
        unsafe {
            assert_eq!(libc::getrlimit(libc::RLIMIT_DATA, &mut before), 0);
            let cap = libc::rlimit { rlim_cur: bytes, ..before };
            assert_eq!(libc::setrlimit(libc::RLIMIT_DATA, &cap), 0);
        }
        Self(before)
    }
}

#[cfg(target_os = "linux")]
impl Drop for MemoryCap {
    fn drop(&mut self) {
        // SAFETY: the pointer is to a live `rlimit`.
        unsafe { libc::setrlimit(libc::RLIMIT_DATA, &self.0) };
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_damaged_case_runs_or_is_refused_even_when_memory_is_short() {
    use neonconv_onnx::ErrorKind;
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    let _turn = MEMORY.lock();
    // Damage often asks for huge tensors, which would take long to compute.
    let _cap = MemoryCap::new(24 << 20);
    // A graph of a million empty nodes, which takes 2 MiB as a file and 60 times that decoded.
    let empty_nodes = [&[0x3a, 0x80, 0x80, 0x80, 1][..], &[0x0a, 0].repeat(1 << 20)].concat();
    let refusal = Model::from_bytes(&empty_nodes, &Options::default()).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Resources);
    drop(empty_nodes);

    let (mut random, mut outcomes) = (SmallRng::seed_from_u64(0), [0; 2]);
    let rounds = std::env::var("NEONCONV_DAMAGES").map_or(100, |count| count.parse().unwrap());
    for case in cases() {
        let (file, inputs) =
            (fs::read(case.join("model.onnx")).unwrap(), Array::all(&case, "input"));
        let inputs = Vec::from_iter(inputs.iter().map(Array::tensor));
        for round in 0..rounds {
            let mut bytes = file.clone();
            for _ in 0..random.random_range(1..3) {
                let byte = &mut bytes[random.random_range(0..file.len())];
                *byte = [0, 1, 2, 0xff, byte.wrapping_add(1), byte.wrapping_sub(1)]
                    [random.random_range(0..6)];
            }
            let model = Model::from_bytes(&bytes, &Options::default().f16(round % 4 == 0));
            let outcome =
                model.and_then(|model| model.session(Context::new()).run(&inputs).map(drop));
            outcomes[usize::from(outcome.is_ok())] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > rounds), "{outcomes:?}");
}
