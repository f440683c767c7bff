#pragma once

#include <cstddef>
#include <string>

#include "codec/dicom/messages.hpp"

namespace histo::dicom {

// Both end the program if histo has gone.
void send_to_histo(const void* bytes, size_t count);
void receive_from_histo(void* into, size_t count);

// Each replaces the request's payload by its own.
Reply read_elements(const Request& request, std::string& payload);
Reply decode_frame(const Request& request, std::string& payload);

}  // namespace histo::dicom
