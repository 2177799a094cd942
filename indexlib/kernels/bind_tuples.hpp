// Reads the plain tuples in which Python passes a query (structs.py). A query makes many of them,
// and those cost the least.
#pragma once

#include "bindings.hpp"
#include "sequence.hpp"

namespace freshdex {

template <class T>
T item(nb::handle tuple, size_t index) {
  PyObject* found = PyTuple_GetItem(tuple.ptr(), Py_ssize_t(index));
  if (!found) throw nb::python_error();
  return nb::cast<T>(nb::handle(found));
}

template <class Convert>
auto each(nb::handle sequence, Convert convert) {
  std::vector<decltype(convert(sequence))> converted;
  converted.reserve(nb::len(sequence));
  for (nb::handle element : sequence) converted.push_back(convert(element));
  return converted;
}

inline Phrase to_phrase(nb::handle phrase) {
  auto members = each(item<nb::handle>(phrase, 0), [](nb::handle member) {
    return Phrase::Member{&item<const Word&>(member, 0), item<u32>(member, 1)};
  });
  if (members.empty()) throw std::invalid_argument("a phrase needs a word");
  return {std::move(members), item<u32>(phrase, 1)};
}

}  // namespace freshdex
