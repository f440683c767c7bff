#include "python/native/helper.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <deque>
#include <utility>

#include "core/error.hpp"

namespace histo::python {
namespace {

using foreign::Item;

constexpr std::chrono::milliseconds kLongestWait{50};

template <typename Value>
std::shared_ptr<Value> freed_with_gil(Value* value) {
  return {value, [](Value* owned) {
            const nb::gil_scoped_acquire gil;
            delete owned;
          }};
}

// The bytes of one batch, which stay where Python has them.
class Buffers {
 public:
  Buffers() = default;
  Buffers(const Buffers&) = delete;
  Buffers& operator=(const Buffers&) = delete;
  ~Buffers() {
    for (Py_buffer& buffer : buffers_) PyBuffer_Release(&buffer);
  }

  Bytes borrow(nb::handle object) {
    Py_buffer& buffer = buffers_.emplace_back();
    if (PyObject_GetBuffer(object.ptr(), &buffer, PyBUF_SIMPLE) != 0) throw nb::python_error();
    return {static_cast<const uint8_t*>(buffer.buf), static_cast<size_t>(buffer.len)};
  }

 private:
  std::deque<Py_buffer> buffers_;
};

foreign::Object object_from(nb::handle fields) {
  foreign::Object object{encoded(fields[0]), nb::cast<uint64_t>(fields[1]), encoded(fields[2]),
                         nb::cast<uint64_t>(fields[3])};
  for (const nb::handle sidecar : fields[4])
    object.sidecars.push_back({encoded(sidecar[0]), object_from(sidecar[1])});
  return object;
}

std::optional<std::vector<Item>> next_batch(const nb::object& batches) {
  const nb::object batch = nb::steal(PyIter_Next(batches.ptr()));
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  if (!batch.is_valid()) return std::nullopt;
  const std::shared_ptr<Buffers> buffers = freed_with_gil(new Buffers);
  std::vector<Item> items;
  for (const nb::handle fields : batch) {
    Item& item =
        items.emplace_back(Item{static_cast<Item::Kind>(nb::cast<int>(fields[0])), encoded(fields[1])});
    const nb::object content = fields[2];
    if (nb::isinstance<nb::str>(content)) {
      item.text = encoded(content);
    } else if (nb::isinstance<nb::tuple>(content)) {
      item.object = object_from(content);
    } else {
      item.bytes = buffers->borrow(content);
      item.owner = buffers;
    }
    if (item.kind == Item::Kind::array) {
      item.array = {encoded(fields[3]), nb::cast<std::vector<uint64_t>>(fields[4])};
      item.text = encoded(fields[5]);
    } else if (nb::len(fields) > 3) {
      item.root_length = encoded(fields[3]).size();
    }
  }
  return items;
}

// The helper words its own faults, so what it raises is a mistake of ours, or a lack of memory.
template <typename Call>
auto with_gil(Call call) {
  const nb::gil_scoped_acquire gil;
  try {
    return call();
  } catch (const nb::python_error& error) {
    throw Error(std::string("the Python helper failed: ") + nb::repr(error.type()).c_str());
  }
}

class IteratedItems : public foreign::Items {
 public:
  explicit IteratedItems(const nb::object& source)
      : batches_(freed_with_gil(new nb::object(nb::iter(source)))),
        total_(nb::cast<uint64_t>(nb::getattr(source, "total", nb::int_(0)))) {}

  std::optional<std::vector<Item>> next() override {
    return with_gil([this] { return next_batch(*batches_); });
  }
  uint64_t total() const override { return total_; }

 private:
  std::shared_ptr<nb::object> batches_;
  uint64_t total_;
};

class Delivery {
 public:
  Delivery() = default;
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;
  ~Delivery() { fail("cannot be read: the request was dropped"); }

  std::future<std::string> future() { return promise_.get_future(); }
  // A copy, so that no worker needs the GIL to let go of it.
  void give(nb::handle bytes) {
    Buffers buffers;
    const Bytes given = buffers.borrow(bytes);
    if (!std::exchange(is_done_, true))
      promise_.set_value({reinterpret_cast<const char*>(given.data()), given.size()});
  }
  void fail(const std::string& reason) {
    if (!std::exchange(is_done_, true)) promise_.set_exception(std::make_exception_ptr(FileError(reason)));
  }

 private:
  std::promise<std::string> promise_;
  bool is_done_ = false;
};

struct Source {
  std::shared_ptr<const ByteSource> bytes;

  nb::bytes read(uint64_t offset, size_t size) const {
    auto read = nb::steal<nb::bytes>(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
    if (!read.is_valid()) throw nb::python_error();
    const std::span into(reinterpret_cast<uint8_t*>(PyBytes_AsString(read.ptr())), size);
    const nb::gil_scoped_release released;
    bytes->read_at(offset, into);
    return read;
  }
};

class PythonHelper : public foreign::Helper {
 public:
  explicit PythonHelper(nb::object helper) : helper_(std::move(helper)) {}

  std::unique_ptr<foreign::Items> list(const std::string& url) override {
    return with_gil([&] { return std::make_unique<IteratedItems>(helper_.attr("list")(text_of(url))); });
  }

  std::future<std::string> fetch(const foreign::Object& object, uint64_t offset, uint64_t size) override {
    auto delivery = std::make_unique<Delivery>();
    std::future<std::string> bytes = delivery->future();
    with_gil([&] {
      helper_.attr("fetch")(text_of(object.key), object.size, offset, size,
                            nb::cast(delivery.release(), nb::rv_policy::take_ownership));
    });
    return bytes;
  }

  std::unique_ptr<foreign::Items> rows(const std::string& path, std::shared_ptr<const ByteSource> bytes,
                                       const std::string& column) override {
    return with_gil([&] {
      const nb::object file = bytes ? nb::cast(Source{std::move(bytes)}) : text_of(path);
      return std::make_unique<IteratedItems>(helper_.attr("rows")(file, text_of(column)));
    });
  }

 private:
  nb::object helper_;
};

}  // namespace

std::shared_ptr<foreign::Helper> helper_of(nb::object helper) {
  return freed_with_gil(new PythonHelper(std::move(helper)));
}

std::optional<std::vector<Item>> Feed::next() {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kLongestWait, [this] { return ready_ || has_ended_; });
  if (!ready_) return has_ended_ ? std::nullopt : std::optional(std::vector<Item>());
  changed_.notify_all();
  return std::exchange(ready_, std::nullopt);
}

bool Feed::serve() {
  {
    const nb::gil_scoped_release released;
    std::unique_lock lock(mutex_);
    if (has_ended_) return false;
    if (!changed_.wait_for(lock, kLongestWait, [this] { return !ready_; })) return true;
  }
  std::optional<std::vector<Item>> batch = next_batch(batches_);
  const std::lock_guard lock(mutex_);
  has_ended_ = !batch;
  ready_ = std::move(batch);
  changed_.notify_all();
  return true;
}

void define_helper_types(nb::module_& module) {
  nb::class_<Delivery>(module, "Delivery")
      .def("give", &Delivery::give)
      .def("fail", [](Delivery& delivery, const nb::str& reason) { delivery.fail(encoded(reason)); });
  nb::class_<Source>(module, "Source")
      .def("size", [](const Source& source) { return source.bytes->size(); })
      .def("read", &Source::read);
}

}  // namespace histo::python
