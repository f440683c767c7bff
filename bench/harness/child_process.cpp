#include "bench/harness/child_process.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "core/error.hpp"
#include "io/output_file.hpp"

namespace histo::bench {
namespace {

// Begins the child's last line if an exception ended its work.
constexpr char kFaultMark = '\x15';

// Leaves through _exit, since the parent's buffers and files are not the child's to flush or remove.
[[noreturn]] void be_child(const std::function<void(const SendLine&)>& work, int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const SendLine send = [&](const std::string& line) { write_all(pipe, line + "\n", "the pipe"); };
  try {
    work(send);
  } catch (const std::exception& error) {
    dprintf(pipe, "%c%s\n", kFaultMark, error.what());
  }
  _exit(0);
}

// Killed if it is not waited for.
class Child {
 public:
  explicit Child(const std::function<void(const SendLine&)>& work) {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0 || (process_ = fork()) < 0) {
      throw Error(fmt::format("cannot start a process: {}", strerror(errno)));
    }
    if (process_ == 0) be_child(work, ends[1]);
    close(ends[1]);
    output_ = ends[0];
  }

  ~Child() {
    close(output_);
    if (process_ != 0 && kill(process_, SIGKILL) == 0) wait();
  }

  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // Appends what arrives within a moment. False once the child has ended.
  bool read_into(std::string& text) const {
    constexpr int kMomentMilliseconds = 100;
    pollfd wanted{.fd = output_, .events = POLLIN};
    if (poll(&wanted, 1, kMomentMilliseconds) <= 0) return true;
    std::array<char, 4096> buffer{};
    const ssize_t bytes = read(output_, buffer.data(), buffer.size());
    if (bytes > 0) text.append(buffer.data(), bytes);
    return bytes > 0;
  }

  int wait() {
    int status = 0;
    waitpid(std::exchange(process_, 0), &status, 0);
    return status;
  }

 private:
  pid_t process_ = 0;
  int output_ = -1;
};

}  // namespace

std::string run_in_child(const std::function<void(const SendLine&)>& work, const SendLine& receive,
                         const std::atomic<bool>* cancel) {
  Child child(work);
  std::string text;
  while (child.read_into(text)) {
    if (cancel != nullptr && *cancel) throw Cancelled();
    for (size_t end = 0; !text.starts_with(kFaultMark) && (end = text.find('\n')) != std::string::npos;) {
      receive(text.substr(0, end));
      text.erase(0, end + 1);
    }
  }
  const int status = child.wait();
  if (WIFSIGNALED(status)) return fmt::format("the measuring process ended: {}", strsignal(WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0)
    return fmt::format("the measuring process exited with {}", WEXITSTATUS(status));
  return text.starts_with(kFaultMark) ? text.substr(1, text.size() - 2) : "";
}

}  // namespace histo::bench
