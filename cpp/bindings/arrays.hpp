// Views of NumPy arrays. Memory safety must not rest on the Python layer, so every binding checks
// its shapes with these, allocates its results, drops the GIL and makes one call.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <unistd.h>

#include <memory>
#include <span>
#include <stdexcept>
#include <string>

#include "base/matrix.hpp"

namespace fastdigits::bindings {

namespace py = pybind11;

// As an argument: a C-ordered array, converted only if that loses nothing.
template <class T>
using Array = py::array_t<T, py::array::c_style>;

// Raises ValueError.
inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

template <class T>
const T* aligned_data(const py::array& array) {
  require(Array<T>::check_(array), "expected a C-ordered array of another dtype");
  require(reinterpret_cast<uintptr_t>(array.data()) % alignof(T) == 0, "expected an aligned array");
  return static_cast<const T*>(array.data());
}

template <class T>
MatrixView<const T> matrix_view(const py::array& array) {
  require(array.ndim() == 2, "expected an array of 2 dimensions");
  return {aligned_data<T>(array), static_cast<size_t>(array.shape(0)),
          static_cast<size_t>(array.shape(1))};
}

template <class T>
std::span<const T> vector_view(const py::array& array) {
  require(array.ndim() == 1, "expected an array of 1 dimension");
  return {aligned_data<T>(array), static_cast<size_t>(array.size())};
}

// Takes uint8, float32 or float64 with at least one column, and never copies.
inline Samples samples_view(const py::array& array) {
  require(array.ndim() == 2 && array.shape(1) > 0, "expected rows of at least one feature");
  if (Array<uint8_t>::check_(array)) return matrix_view<uint8_t>(array);
  if (Array<float>::check_(array)) return matrix_view<float>(array);
  return matrix_view<double>(array);
}

// A new, uninitialised array, and a view to fill it through.
template <class T>
struct NewMatrix {
  NewMatrix(size_t rows, size_t columns)
      : array({rows, columns}), view{array.mutable_data(), rows, columns} {}

  Array<T> array;
  MatrixView<T> view;
};

// While it shuts down, Python before 3.14 unwinds any daemon thread that asks for the GIL. From a
// destructor that aborts the process, so the thread waits for the exit instead.
struct RetakeGil {
  void operator()(PyThreadState* state) const {
    try {
      PyEval_RestoreThread(state);
    } catch (...) {
      for (;;) pause();
    }
  }
};

template <class Work>
auto without_gil(const Work& work) {
  const std::unique_ptr<PyThreadState, RetakeGil> released(PyEval_SaveThread());
  return work();
}

}  // namespace fastdigits::bindings
