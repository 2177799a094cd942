#pragma once

#include "bindings.hpp"
#include "shard.hpp"

namespace freshdex {

// The index of the chunk that holds a document's number, and the document within it.
inline std::pair<size_t, u32> locate(const Shard& shard, u32 number) {
  for (size_t index = 0; index < shard.chunks.size(); ++index)
    if (u32 document = number - shard.chunks[index].first_number;
        document < shard.chunks[index].documents)
      return {index, document};
  throw std::out_of_range("no document has this number");
}

// Opening a shard and looking things up in it; bind_searching adds the rest.
nb::class_<Shard> bind_shard(nb::module_& module);

}  // namespace freshdex
