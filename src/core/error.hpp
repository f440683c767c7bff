#pragma once

#include <stdexcept>
#include <string>

namespace histo {

// Ends the run without a result.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The options cannot be followed.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A GPU is missing or has faulted.
class DeviceError : public Error {
 public:
  using Error::Error;
};

class Cancelled : public Error {
 public:
  Cancelled() : Error("interrupted") {}
};

// One file cannot be counted. The pipeline records the message as the file's reason and goes on, which is
// why this is not an Error.
class FileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A sound file of an image format that holds no image, such as a DICOM report. It is skipped, and the message
// is a warning if `is_suspect`.
class NoImage : public FileError {
 public:
  NoImage(const std::string& message, bool suspect) : FileError(message), is_suspect(suspect) {}

  bool is_suspect;
};

}  // namespace histo
