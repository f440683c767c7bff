#include "io/helper_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "io/modules.hpp"
#include "io/open_file.hpp"

namespace histo {
namespace {

// Gives 0 and sets errno if it fails.
pid_t spawn_helper(std::string path, int socket) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  // In a group of its own, so that Ctrl-C does not make a sound file look like one that crashed it.
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  const std::array<char*, 2> arguments{path.data(), nullptr};
  pid_t id = 0;
  const int failure = posix_spawn(&id, path.c_str(), &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  errno = failure;
  return failure == 0 ? id : 0;
}

}  // namespace

HelperProcess::HelperProcess(const std::string& name, const std::atomic<bool>* cancel) : cancel_(cancel) {
  const std::string path = find_module(name);
  if (path.empty()) throw Error("histo's installation lacks its helper program " + name);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error("cannot start " + path + ": " + system_reason());
  }
  socket_ = ends[0];
  id_ = spawn_helper(path, ends[1]);
  const std::string reason = id_ == 0 ? system_reason() : "it ended at once";
  close(ends[1]);
  try {
    std::array<uint8_t, 1> greeting{};
    receive(greeting);
  } catch (const std::exception&) {
    end();
    if (cancel != nullptr && *cancel) throw Cancelled();
    throw Error("cannot start " + path + ": " + reason);
  }
}

HelperProcess::~HelperProcess() { end(); }

void HelperProcess::end() {
  // A program that ignores SIGCHLD has no zombies, so the number of a helper that has ended may be another's.
  if (id_ != 0 && waitpid(id_, nullptr, WNOHANG) == 0) {
    kill(id_, SIGKILL);
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) continue;
  }
  close(socket_);
}

void HelperProcess::wait_for(short event) const {
  constexpr int kMilliseconds = 50;
  if (errno != EAGAIN && errno != EINTR) throw HelperEnded();
  if (cancel_ != nullptr && *cancel_) throw Cancelled();
  pollfd wanted{socket_, event, 0};
  poll(&wanted, 1, kMilliseconds);
}

void HelperProcess::send(Bytes bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0) wait_for(POLLOUT);
    if (sent > 0) bytes = bytes.subspan(sent);
  }
}

void HelperProcess::receive(std::span<uint8_t> into) const {
  while (!into.empty()) {
    const ssize_t got = recv(socket_, into.data(), into.size(), MSG_DONTWAIT);
    if (got == 0) throw HelperEnded();
    if (got < 0) wait_for(POLLIN);
    if (got > 0) into = into.subspan(got);
  }
}

void HelperPool::with(const std::string& name, const std::function<void(const HelperProcess&)>& talk) {
  std::unique_ptr<HelperProcess> helper;
  {
    const std::lock_guard lock(mutex_);
    if (auto found = idle_.extract(name)) helper = std::move(found.mapped());
  }
  try {
    if (helper) talk(*helper);
  } catch (const HelperEnded&) {
    helper.reset();
  }
  if (!helper) {
    helper = std::make_unique<HelperProcess>(name, cancel_);
    talk(*helper);
  }
  const std::lock_guard lock(mutex_);
  idle_.emplace(name, std::move(helper));
}

}  // namespace histo
