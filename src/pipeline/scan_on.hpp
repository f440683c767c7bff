#pragma once

#include "device/device.hpp"
#include "pipeline/scan.hpp"

namespace histo {

// scan(), with the devices of another factory than open_gpus.
Result scan_on(const DeviceFactory& factory, const ScanRequest& request);

}  // namespace histo
