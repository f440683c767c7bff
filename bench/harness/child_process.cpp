#include "bench/harness/child_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>

#include "core/error.hpp"

namespace histo::bench {
namespace {

struct FileCloser {
  void operator()(FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<FILE, FileCloser>;

// Begins the child's last line if an exception ended its work.
constexpr char kFaultMark = '\x15';

// Leaves through _exit, since the parent's buffers and files are not the child's to flush or remove.
[[noreturn]] void be_child(const std::function<void(const SendLine&)>& work, FILE* pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_DFL);
  const SendLine send = [&](const std::string& line) {
    if (std::fprintf(pipe, "%s\n", line.c_str()) < 0 || std::fflush(pipe) != 0) _exit(1);
  };
  try {
    work(send);
  } catch (const std::exception& error) {
    send(kFaultMark + std::string(error.what()));
  }
  _exit(0);
}

}  // namespace

std::string run_in_child(const std::function<void(const SendLine&)>& work, const SendLine& receive) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error(fmt::format("cannot make a pipe: {}", strerror(errno)));
  const File from_child(fdopen(ends[0], "r"));
  File to_parent(fdopen(ends[1], "w"));
  const pid_t child = fork();
  if (child < 0) throw Error(fmt::format("cannot start a process: {}", strerror(errno)));
  if (child == 0) be_child(work, to_parent.get());
  to_parent.reset();

  std::string fault;
  std::string line;
  for (int c = 0; (c = std::fgetc(from_child.get())) != EOF;) {
    if (c != '\n') {
      line += static_cast<char>(c);
      continue;
    }
    if (line.starts_with(kFaultMark)) {
      fault = line.substr(1);
    } else if (fault.empty()) {
      receive(line);
    }
    line.clear();
  }
  // A signal has interrupted the read.
  if (std::ferror(from_child.get()) != 0) kill(child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) return fmt::format("the measuring process ended: {}", strsignal(WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0)
    return fmt::format("the measuring process exited with {}", WEXITSTATUS(status));
  return fault;
}

}  // namespace histo::bench
