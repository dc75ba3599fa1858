#include "collector/worker/wire.h"

#include <nlohmann/json.hpp>
#include <sys/socket.h>

namespace opscope {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Param, name, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tensor, op, type, ne, nb, sources, params, viewOf, viewOffset,
                                   bytes, isWeight)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Placement, inScratch, offset, copyStride)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Batch, firstCopy, repetitions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OpenRequest, plugin, build, backend, threads, cpus)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PrepareRequest, tensors, placements, copies, isCold,
                                   modelWeights, variant)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRequest, batches, readBack, inspect)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, status, reason, facts, isCpu, cacheBytes, batchTimesUs,
                                   batchStartsNs, variants)

namespace {

using nlohmann::json;

// The channel is a packet socket, so one call moves one whole message.
void sendPacket(int channel, const json& message) {
    const auto bytes = json::to_cbor(message);
    if (send(channel, bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0) {
        shutdown(channel, SHUT_RDWR);
    }
}

std::optional<json> receivePacket(int channel) {
    const auto size = TEMP_FAILURE_RETRY(recv(channel, nullptr, 0, MSG_PEEK | MSG_TRUNC));
    if (size <= 0) {
        return std::nullopt;
    }
    std::vector<uint8_t> bytes(size);
    recv(channel, bytes.data(), bytes.size(), 0);
    auto message = json::from_cbor(bytes, true, false);
    return message.is_discarded() ? std::nullopt : std::optional(std::move(message));
}

} // namespace

void sendMessage(int channel, const Request& request) {
    json message;
    if (const auto* open = std::get_if<OpenRequest>(&request)) {
        message["open"] = *open;
    } else if (const auto* prepare = std::get_if<PrepareRequest>(&request)) {
        message["prepare"] = *prepare;
    } else if (const auto* run = std::get_if<RunRequest>(&request)) {
        message["run"] = *run;
    }
    sendPacket(channel, message);
}

void sendMessage(int channel, const Reply& reply) { sendPacket(channel, reply); }

std::optional<Request> receiveRequest(int channel) {
    const auto message = receivePacket(channel);
    if (!message) {
        return std::nullopt;
    }
    if (message->contains("run")) {
        return message->at("run").get<RunRequest>();
    }
    if (message->contains("prepare")) {
        return message->at("prepare").get<PrepareRequest>();
    }
    if (message->contains("open")) {
        return message->at("open").get<OpenRequest>();
    }
    return ReleaseRequest{};
}

std::optional<Reply> receiveReply(int channel) {
    const auto message = receivePacket(channel);
    return message ? std::optional(message->get<Reply>()) : std::nullopt;
}

} // namespace opscope
