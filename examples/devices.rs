//! Lists every device, the best first, with its limits and its kinds of memory.

use devcopy::{Device, Granularity, MemoryKind, Result};

fn main() -> Result<()> {
    let preferred = Device::preferred()?;
    for device in Device::all()? {
        println!(
            "{device}{}",
            if device == preferred {
                "  (the default)"
            } else {
                ""
            }
        );
        println!("  platform        {}", device.platform());
        println!("  compute units   {}", device.compute_units());
        let [memory, at_once] =
            [device.memory_bytes(), device.max_allocation_bytes()].map(|bytes| bytes >> 20);
        println!("  memory          {memory} MiB, {at_once} MiB at once");
        println!("  parameters      {} bytes", device.max_parameter_bytes());
        println!(
            "  group           {} work-items, {} bytes",
            device.max_group_size(),
            device.max_group_memory_bytes()
        );
        let features = [
            ("images", device.has_images()),
            ("doubles", device.has_doubles()),
            ("64-bit atomics", device.has_64_bit_atomics()),
        ];
        for (feature, is_present) in features {
            println!("  {feature:<16}{}", if is_present { "yes" } else { "no" });
        }
        for kind in [MemoryKind::Host, MemoryKind::Device, MemoryKind::Shared] {
            let support = match device
                .memory(kind)
                .map(|support| (support.granularity, support.concurrent))
            {
                None => "none",
                Some((Granularity::Coarse, _)) => "coarse-grained",
                Some((Granularity::Fine, false)) => "fine-grained",
                Some((Granularity::Fine, true)) => {
                    "fine-grained, and the host may use it while kernels run"
                }
            };
            println!("  {:<16}{support}", format!("{kind} memory"));
        }
    }
    Ok(())
}
