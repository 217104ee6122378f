//! Lists every device, the best first, with its limits and its kinds of memory.

use std::fmt::Display;

use devcopy::{Device, Granularity, MemoryKind, Result};

fn main() -> Result<()> {
    let preferred = Device::preferred()?;
    for device in Device::all()? {
        if device == preferred {
            println!("{device}  (the default)");
        } else {
            println!("{device}");
        }
        print_identity(&device);
        print_limits(&device);
        print_features(&device);
        for kind in [MemoryKind::Host, MemoryKind::Device, MemoryKind::Shared] {
            print_row(&format!("{kind} memory"), describe_memory(&device, kind));
        }
    }
    Ok(())
}

fn print_row(name: &str, value: impl Display) {
    println!("  {name:<16}{value}");
}

fn print_identity(device: &Device) {
    print_row("vendor", device.vendor());
    print_row("platform", device.platform());
    if let Some(version) = device.driver_version() {
        print_row("driver", version);
    }
    if let Some((major, minor)) = device.compute_capability() {
        print_row("capability", format!("{major}.{minor}"));
    }
    if let Some((major, minor)) = device.opencl_c_version() {
        print_row("OpenCL C", format!("{major}.{minor}"));
        print_row("extensions", Vec::from_iter(device.extensions()).join(" "));
    }
}

fn print_limits(device: &Device) {
    let memory = device.memory_bytes() >> 20;
    let largest = device.max_allocation_bytes() >> 20;
    let parameters = device.max_parameter_bytes();
    let items = device.max_group_size();
    let group_bytes = device.max_group_memory_bytes();
    print_row("compute units", device.compute_units());
    print_row("memory", format!("{memory} MiB, {largest} MiB at once"));
    print_row("parameters", format!("{parameters} bytes"));
    print_row("group", format!("{items} work-items, {group_bytes} bytes"));
    print_row("group extent", format!("{:?}", device.max_group_extent()));
    print_row("sub-groups", format!("{:?}", device.sub_group_sizes()));
    print_row("constant", format!("{} bytes", device.max_constant_bytes()));
}

fn print_features(device: &Device) {
    let features = [
        ("images", device.has_images()),
        ("doubles", device.has_doubles()),
        ("halves", device.has_halves()),
        ("cooperative", device.has_cooperative_launches()),
        ("64-bit atomics", device.has_64_bit_atomics()),
    ];
    for (feature, is_present) in features {
        print_row(feature, if is_present { "yes" } else { "no" });
    }
}

fn describe_memory(device: &Device, kind: MemoryKind) -> &'static str {
    let Some(support) = device.memory(kind) else {
        return "none";
    };
    if support.granularity == Granularity::Coarse {
        "coarse-grained"
    } else if support.concurrent {
        "fine-grained, and the host may use it while kernels run"
    } else {
        "fine-grained"
    }
}
