// The loops that have an AVX2 form, chosen at run time, beside their portable form.
#pragma once

#include "bytes.hpp"

namespace freshdex {

// Turns AVX2 on, where the processor has it, or off. Returns whether it is now in use.
bool use_avx2(bool wanted);

// Reads `count` numbers of `width` bits each. May write up to seven more.
void unpack(const u8* in, u32 width, u32 count, u32* out);

// For each set bit of the first `count`, puts the next of `rest`, plus one, above the low `width`
// bits of that value. May read eight more of `rest`, and touch seven more values.
void add_to_marked(const u8* marks, u32 count, const u32* rest, u32 width, u32* values);

// A bit for each of up to 64 values that is `least` or more. May read seven more.
u64 at_least(const u32* values, u32 count, u32 least);

// Turns gaps, stored less `least`, into the numbers that follow `previous`. May touch seven more.
void sum_gaps(u32* values, u32 count, u32 least, u32 previous);

}  // namespace freshdex
