#pragma once

// Paths and messages are bytes, and not always UTF-8.

#include <nanobind/nanobind.h>

#include <string>
#include <vector>

namespace histo::python {

namespace nb = nanobind;

inline std::string string_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

inline std::vector<std::string> strings_of(const std::vector<nb::bytes>& all) {
  std::vector<std::string> strings;
  strings.reserve(all.size());
  for (const nb::bytes& bytes : all) strings.push_back(string_of(bytes));
  return strings;
}

inline std::string encoded(nb::handle text) {
  PyObject* bytes = PyUnicode_EncodeFSDefault(text.ptr());
  if (bytes == nullptr) throw nb::python_error();
  return string_of(nb::steal<nb::bytes>(bytes));
}

template <typename Values>
nb::bytes bytes_of(const Values& values) {
  return nb::bytes(values.data(), values.size() * sizeof(typename Values::value_type));
}

inline nb::object text_of(const std::string& bytes) {
  return nb::steal(PyUnicode_DecodeFSDefaultAndSize(bytes.data(), static_cast<Py_ssize_t>(bytes.size())));
}

inline nb::list texts_of(const std::vector<std::string>& all) {
  nb::list texts;
  for (const std::string& bytes : all) texts.append(text_of(bytes));
  return texts;
}

}  // namespace histo::python
