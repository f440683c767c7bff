// histo-dicom runs GDCM for histo, within the time and the memory that each request allows.

#include <gdcmTrace.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <new>

#include "codec/dicom/gdcm/helper.hpp"

namespace histo::dicom {
namespace {

void limit_work(const Request& request) {
  constexpr uint64_t kOwnBytes = uint64_t{128} << 20;
  rlimit memory{};
  getrlimit(RLIMIT_AS, &memory);
  memory.rlim_cur = std::min<rlim_t>(kOwnBytes + request.memory, memory.rlim_max);
  setrlimit(RLIMIT_AS, &memory);
  const itimerval alarm{{}, {request.cpu_seconds, 0}};
  setitimer(ITIMER_PROF, &alarm, nullptr);
}

Reply answer(const Request& request, std::string& payload) try {
  return request.codec == Codec::none ? read_elements(request, payload) : decode_frame(request, payload);
} catch (const std::bad_alloc&) {
  return {Reply::Kind::out_of_memory};
} catch (...) {  // GDCM throws strings too
  return {Reply::Kind::damaged};
}

[[noreturn]] void serve() {
  // What GDCM prints, or a core file, could hold a patient's data.
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  dup2(memfd_create("stderr", 0), STDERR_FILENO);
  gdcm::Trace::WarningOff();
  gdcm::Trace::ErrorOff();
  send_to_histo("", 1);
  while (true) {
    Request request;
    receive_from_histo(&request, sizeof request);
    limit_work(request);
    std::string payload(request.payload_bytes, '\0');
    receive_from_histo(payload.data(), payload.size());
    Reply reply = answer(request, payload);
    reply.payload_bytes = reply.kind == Reply::Kind::done ? payload.size() : 0;
    send_to_histo(&reply, sizeof reply);
    send_to_histo(payload.data(), reply.payload_bytes);
  }
}

}  // namespace

void send_to_histo(const void* bytes, size_t count) {
  for (size_t done = 0; done < count;) {
    const ssize_t more = write(STDIN_FILENO, static_cast<const char*>(bytes) + done, count - done);
    if (more <= 0) _exit(0);
    done += more;
  }
}

void receive_from_histo(void* into, size_t count) {
  for (size_t done = 0; done < count;) {
    const ssize_t more = read(STDIN_FILENO, static_cast<char*>(into) + done, count - done);
    if (more <= 0) _exit(0);
    done += more;
  }
}

}  // namespace histo::dicom

int main() { histo::dicom::serve(); }
