//! Source that is compiled while the program runs, and looked up by signature.

use ptx_build::Compiler;
use ptx_runtime::{Device, ErrorKind, LaunchConfig, Module};

const MAP: &str = "
    #include <cmath>
    #include <cstdint>

    template <class T> __global__ void map(std::uint32_t n, const T* from, T* to) {
        std::uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) { T x = from[i]; to[i] = FORMULA; }
    }";

type Map<T> = unsafe extern "C" fn(u32, *const T, *mut T);

fn module(compiler: Compiler, formula: &str) -> Module {
    let compiler = compiler
        .define("FORMULA", formula)
        .instantiate("map<float>");
    Module::from_bytes("map.cu", compiler.compile("map.cu", MAP).unwrap().image()).unwrap()
}

fn map(module: &Module, input: &[f32]) -> Vec<f32> {
    let kernel = module.kernel::<Map<f32>>("map<float>").unwrap();
    let stream = Device::emulated().unwrap().stream().unwrap();
    let from = stream.upload(input).unwrap();
    let mut to = stream.zeros::<f32>(input.len()).unwrap();
    let config = LaunchConfig::for_elements(input.len());
    // SAFETY: the kernel keeps to that many elements.
    unsafe { kernel.launch(&stream, config, (input.len() as u32, &from, &mut to)) }.unwrap();
    stream.download(&to).unwrap()
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_formula_runs_as_ptx_and_from_a_fatbin() {
    let input = [-4.0, 0.0, 2.0, 9.0];
    for compiler in [Compiler::new(), Compiler::new().cubins(["sm_80"])] {
        let root = module(compiler.clone(), "x < 0 ? -INFINITY : std::sqrt(x)");
        assert_eq!(
            map(&root, &input),
            [f32::NEG_INFINITY, 0.0, 2f32.sqrt(), 3.0]
        );
        let floored = module(compiler, "std::fmax(x, 1) + std::sqrt(16)");
        assert_eq!(map(&floored, &input), [5.0, 5.0, 6.0, 13.0]);
    }
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_wrong_signature_or_name_is_refused() {
    let module = module(Compiler::new(), "x");
    let wrong_element = module.kernel::<Map<f64>>("map<float>");
    assert_eq!(wrong_element.unwrap_err().kind(), ErrorKind::TypeMismatch);
    let not_instantiated = module.kernel::<Map<f64>>("map<double>");
    assert_eq!(not_instantiated.unwrap_err().kind(), ErrorKind::NotFound);
}
