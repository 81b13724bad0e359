#include "graph/base/context.h"

#include <utility>

namespace nncv {

Context& Context::current() {
  thread_local Context context;
  return context;
}

ContextScope::ContextScope(Context context) : outer_(std::exchange(Context::current(), std::move(context))) {}
ContextScope::~ContextScope() { Context::current() = std::move(outer_); }

}  // namespace nncv
