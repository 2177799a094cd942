#pragma once

#include "bindings.hpp"
#include "shard.hpp"

namespace freshdex {

// One of `SegmentFile.sections`, or an empty section if there is none of that name.
Section section_named(const nb::dict& sections, const std::string& name);

void bind_hits(nb::module_& module);
void bind_stored(nb::module_& module);
void bind_words(nb::module_& module, nb::class_<Shard>& shard);
void bind_spelling(nb::module_& module, nb::class_<Shard>& shard);

// Binds opening a shard and looking things up in it. bind_searching adds the searches.
nb::class_<Shard> bind_shard(nb::module_& module);

}  // namespace freshdex
