//! Capture a copy from pinned memory into a graph, launch it, and read the bytes back.
//!
//! Generate the crate first: bindlock generate examples/cuda-rust/cuda.toml

use cuda_driver as cuda;
use cuda_driver::sys;

const SIZE: usize = 4096;

fn main() -> Result<(), cuda::Error> {
    cuda::init(0)?;
    let context = cuda::device_primary_ctx_retain(cuda::device_get(0)?)?;
    let expected: Vec<u8> = (0..SIZE).map(|n| (n * 7) as u8).collect();
    let mut read_back = vec![0; SIZE];
    // SAFETY: each pointer and handle comes from the driver, and is used only until it is freed.
    unsafe {
        cuda::ctx_set_current(context)?;
        let (pinned, device) = (cuda::mem_alloc_host(SIZE)?, cuda::mem_alloc(SIZE)?);
        let stream = cuda::stream_create(sys::CU_STREAM_NON_BLOCKING.0)?;

        cuda::stream_begin_capture(stream, sys::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
        cuda::memcpy_host_to_device_async(device, pinned, SIZE, stream)?;
        let graph = cuda::stream_end_capture(stream)?;
        let executable = cuda::graph_instantiate_with_flags(graph, 0)?;

        // Filled only now, so the bytes can arrive only if the launch makes the copy.
        std::slice::from_raw_parts_mut(pinned.cast(), SIZE).copy_from_slice(&expected);
        cuda::graph_launch(executable, stream)?;
        cuda::stream_synchronize(stream)?;
        cuda::memcpy_device_to_host(&mut read_back, device)?;

        cuda::graph_exec_destroy(executable)?;
        cuda::graph_destroy(graph)?;
        cuda::stream_destroy(stream)?;
        cuda::mem_free(device)?;
        cuda::mem_free_host(pinned)?;
    }
    assert_eq!(read_back, expected);
    println!("{SIZE} bytes came back right");
    println!("a bad ordinal gives: {}", cuda::device_get(1000).unwrap_err());
    Ok(())
}
