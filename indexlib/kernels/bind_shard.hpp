#pragma once

#include "bindings.hpp"
#include "gil.hpp"
#include "shard.hpp"

namespace freshdex {

using InKernel = nb::call_guard<KernelCall>;

// Opening a shard and looking things up in it; bind_searching adds the rest.
nb::class_<Shard> bind_shard(nb::module_& module);

}  // namespace freshdex
