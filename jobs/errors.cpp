#include "jobs/errors.h"

#include <filesystem>

namespace nncv {

Diagnostics errors_of(const std::function<void()>& step) {
  try {
    step();
    return {};
  } catch (const Error& error) {
    return error.diagnostics;
  } catch (const std::filesystem::filesystem_error& error) {
    return {
        {Severity::error, code::file_access, fmt::format("{}: {}", error.path1().string(), error.code().message())}};
  } catch (const std::bad_alloc&) {
    return {{Severity::error, code::too_large, "there is not enough memory"}};
  } catch (const std::length_error&) {
    return {{Severity::error, code::too_large, "a size is too large for any memory"}};
  } catch (const std::exception& error) {
    return {{Severity::error, code::internal_error, error.what(), {}, bug_notice}};
  }
}

}  // namespace nncv
