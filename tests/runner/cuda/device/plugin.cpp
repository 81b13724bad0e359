// The test device as a plug-in.
#include "runner/plugin.h"

#include "tests/runner/cuda/device/test_device.h"

const void* nncv_plugin(int version) {
  using namespace nncv;
  static constexpr cuda::Plugin plugin = {
      .open = [](int) -> std::shared_ptr<cuda::Device> {
        return std::make_shared<test::TestDevice>(test::TestDevice::Habits{});
      },
      .check_image_op = nullptr,
      .check_product = nullptr,
  };
  return version == cuda::Plugin::version ? &plugin : nullptr;
}
