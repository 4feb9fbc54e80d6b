// Lists and sorts the address ranges of a binary's symbols and FDEs. Addresses are doubles, as they
// are in JavaScript.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "arrays.h"

namespace unspool {

// The indexes of `keys` in rising order of key. Equal keys keep their order.
inline void SortOrder(Span<double> keys, Span<uint32_t> order) {
  const size_t count = keys.size();
  const auto fits = [](double key) { return key >= 0 && key <= UINT32_MAX && key == floor(key); };
  order = order.Part(0, count);
  for (size_t index = 0; index < count; index++) order[index] = index;
  if (std::is_sorted(keys.begin(), keys.end())) return;
  if (count < 256 || !std::all_of(keys.begin(), keys.end(), fits)) {
    return std::stable_sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
      return keys[a] < keys[b] || (std::isnan(keys[b]) && !std::isnan(keys[a]));
    });
  }
  // Offsets in a module fit a word, and are sorted by each of its bytes in turn.
  std::vector<uint32_t> spare(count);
  Span<uint32_t> from = order, to(spare.data(), count);
  for (int shift = 0; shift < 32; shift += 8, std::swap(from, to)) {
    const auto digit = [&](size_t index) -> uint8_t { return uint32_t(keys[index]) >> shift; };
    size_t starts[257] = {};
    for (size_t index = 0; index < count; index++) starts[digit(index) + 1]++;
    for (int value = 1; value < 256; value++) starts[value] += starts[value - 1];
    for (const uint32_t index : from) to[starts[digit(index)]++] = index;
  }
}

// Each range is a start, an end and a value. `sorted` gets four columns: those three in order of
// start, and the furthest end so far.
inline void SortRanges(Span<double> ranges, Span<double> sorted) {
  const size_t count = ranges.size() / 3;
  const Span<double> starts = sorted.Part(0, count);
  std::vector<uint32_t> order(count);
  for (size_t index = 0; index < count; index++) starts[index] = ranges[3 * index];
  SortOrder(starts, {order.data(), count});
  double furthest = -std::numeric_limits<double>::infinity();
  for (size_t position = 0; position < count; position++) {
    const Span<double> range = ranges.Part(3 * size_t{order[position]}, 3);
    for (size_t field = 0; field < 3; field++) sorted[field * count + position] = range[field];
    sorted[3 * count + position] = furthest = std::max(furthest, range[1]);
  }
}

struct SymbolChoice {
  // By section; NaN for one that holds no code.
  Span<double> code_ends;
  double base;
  bool takes_sizeless;
};

// Writes the start, end and index of each symbol of code, and returns how many numbers that is. An
// untyped symbol's index is complemented, as only its name can tell whether it counts, and the
// result is then negated.
inline double ListSymbols(Bytes symbols, double first, const SymbolChoice& choice,
                          Span<double> ranges) {
  constexpr size_t kSymbolBytes = 24;
  constexpr int kUntyped = 0, kFunction = 2, kIndirect = 10;
  size_t length = 0;
  double sign = 1;
  for (size_t index = 0; index < symbols.size() / kSymbolBytes; index++) {
    const Bytes symbol = symbols.Part(index * kSymbolBytes, kSymbolBytes);
    const int type = symbol[4] & 0xf;
    const auto section = Load<uint16_t>(symbol, 6);
    if (section == 0 || Load<uint32_t>(symbol, 0) == 0) continue;
    const double code_end = section < choice.code_ends.size() ? choice.code_ends[section] : NAN;
    if (type != kFunction && type != kIndirect && (type != kUntyped || std::isnan(code_end)))
      continue;
    const double start = static_cast<double>(Load<int64_t>(symbol, 8)) - choice.base;
    const double size = static_cast<double>(Load<int64_t>(symbol, 16));
    if (size < 0 || (size == 0 && !(choice.takes_sizeless && start < code_end))) continue;
    ranges[length++] = start;
    ranges[length++] = start + size;
    ranges[length++] = type == kUntyped ? -1 - (first + index) : first + index;
    if (type == kUntyped) sign = -1;
  }
  return sign * length;
}

struct FdeColumns {
  Span<double> starts, ends, offsets;
};

// Lists a run of sound FDEs that use one of `cies`, and returns their number. `bytes` are at `from`
// in an .eh_frame that is loaded at `section_start`. It judges nothing: any other record ends it.
inline size_t ListUsualFdes(Bytes bytes, double from, double section_start, Span<double> cies,
                            const FdeColumns& found) {
  constexpr size_t kCie = 4, kStart = 8, kSize = 12, kAugmentationLength = 16, kAugmentation = 17;
  size_t count = 0;
  for (size_t at = 0; at + kAugmentation <= bytes.size() && count < found.starts.size(); count++) {
    const size_t length = 4 + size_t{Load<uint32_t>(bytes, at)};
    const uint8_t augmentation = bytes[at + kAugmentationLength];
    if (at + length > bytes.size() || augmentation > 0x7f || kAugmentation + augmentation > length)
      break;
    const double offset = from + at;
    const double cie = offset + kCie - Load<uint32_t>(bytes, at + kCie);
    const auto size = Load<int32_t>(bytes, at + kSize);
    if (size <= 0 || std::find(cies.begin(), cies.end(), cie) == cies.end()) break;
    found.starts[count] = section_start + offset + kStart + Load<int32_t>(bytes, at + kStart);
    found.ends[count] = found.starts[count] + size;
    found.offsets[count] = offset;
    at += length;
  }
  return count;
}

}  // namespace unspool
