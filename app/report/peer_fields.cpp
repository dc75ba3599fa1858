#include "app/report/peer_fields.h"

namespace opscope {
namespace {

struct PeerDevice {
    std::string name;
    std::string registry;
};

/// `cuda:1` is ggml's device CUDA1, of the backend CUDA.
PeerDevice peerDeviceOf(const std::string& backend) {
    static const std::map<std::string, std::string, std::less<>> registries{
        {"cpu", "CPU"},       {"blas", "BLAS"}, {"metal", "Metal"}, {"cuda", "CUDA"},
        {"vulkan", "Vulkan"}, {"rocm", "ROCm"}, {"sycl", "SYCL"},   {"musa", "MUSA"},
        {"cann", "CANN"},     {"mtl", "MTL"}};
    const size_t colon = backend.find(':');
    const auto known = registries.find(backend.substr(0, colon));
    if (known == registries.end()) {
        return {backend, backend};
    }
    const auto& registry = known->second;
    const bool isSingle = registry == "CPU" || registry == "BLAS" || registry == "Metal";
    const std::string index = colon == std::string::npos ? "0" : backend.substr(colon + 1);
    return {isSingle ? registry : registry + index, registry};
}

} // namespace

void putPeerSupport(Fields& fields, const Case& opCase, const Result& result) {
    const auto device = peerDeviceOf(result.key.backend);
    // That tool only asks the backend, so a case that runs and goes wrong is supported.
    const bool isSupported = result.status != Status::Unsupported;
    fields.text("backend_name", device.name);
    fields.text("op_name", opCase.op);
    fields.text("op_params", opCase.paramText());
    fields.text("test_mode", "support");
    fields.text("supported", isSupported ? "1" : "0");
    fields.text("error_message", isSupported ? "yes" : "no");
    fields.text("backend_reg_name", device.registry);
}

} // namespace opscope
