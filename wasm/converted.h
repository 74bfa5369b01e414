// Teaches Embind to pass our own types as plain JavaScript values, so that bindings can name methods
// directly.
#pragma once

#include <emscripten/bind.h>

#include <memory>
#include <type_traits>
#include <utility>

#include "from_js.h"
#include "to_js.h"

namespace nextword::wasm {

template <typename T>
using Made = absl::StatusOr<std::unique_ptr<T>>;

// Work that takes many passes. JavaScript drives it, so that messages get through in between.
template <typename Job>
emscripten::class_<Job> BindJob(const char* name) {
  return emscripten::class_<Job>(name)
      .function("done", &Job::done)
      .function("prepare", &Job::Prepare)
      .function("advance", &Job::Advance);
}

// A type's Read or ToJs must be declared before this file is included.
template <typename T>
concept Readable = requires(const emscripten::val& from, T& to) { Read(from, to); };

template <typename T>
concept Writable = std::is_class_v<T> && requires(T value) { ToJs(std::move(value)); };

template <typename T>
inline constexpr bool kIsUniquePtr = false;
template <typename T>
inline constexpr bool kIsUniquePtr<std::unique_ptr<T>> = true;

// Embind knows what to do with a unique_ptr, and strips const and references before it comes here.
template <typename T>
concept Converted =
    std::is_same_v<T, std::remove_cvref_t<T>> && !kIsUniquePtr<T> && (Readable<T> || Writable<T>);

}  // namespace nextword::wasm

template <nextword::wasm::Converted T>
struct emscripten::internal::BindingType<T> {
  using WireType = EM_VAL;

  static WireType toWireType(T value, rvp::default_tag /*policy*/) {
    return nextword::wasm::ToJs(std::move(value)).release_ownership();
  }

  static T fromWireType(WireType handle) {
    T value;
    nextword::wasm::Read(val::take_ownership(handle), value);
    return value;
  }
};
