#include "db/import/formats/loop_fields.h"

#include <map>

namespace opscope {
namespace {

template <class Record, class Value>
using Members = std::map<std::string_view, Value Record::*>;

template <class Record, class Value, class Read>
bool set(Record& record, const Members<Record, Value>& members, std::string_view name,
         const Field& field, Read read) {
    const auto found = members.find(name);
    if (found != members.end()) {
        record.*found->second = (field.*read)();
    }
    return found != members.end();
}

} // namespace

bool setLoopField(Loop& loop, std::string_view name, const Field& field) {
    static const Members<Loop, std::string> texts{
        {"name", &Loop::name},     {"module", &Loop::module},   {"function", &Loop::function},
        {"source", &Loop::source}, {"level", &Loop::level},     {"parent", &Loop::parent},
        {"case", &Loop::caseText}, {"follows", &Loop::follows}, {"inlined", &Loop::inlined},
        {"kind", &Loop::kind}};
    static const Members<Loop, std::optional<int>> counts{
        {"vector_bits", &Loop::vectorBits}, {"machine_vector_bits", &Loop::machineVectorBits}};
    static const Members<Loop, std::optional<double>> numbers{
        {"vectorization_ratio", &Loop::vectorizationRatio},
        {"vector_length_use", &Loop::vectorLengthUse},
        {"speedup_if_no_scalar_integer", &Loop::speedupIfNoScalarInteger},
        {"speedup_if_fp_vectorized", &Loop::speedupIfFpVectorized},
        {"speedup_if_fully_vectorized", &Loop::speedupIfFullyVectorized},
        {"stride_0", &Loop::stride0},
        {"stride_1", &Loop::stride1},
        {"stride_n", &Loop::strideN},
        {"stride_unknown", &Loop::strideUnknown},
        {"stride_indirect", &Loop::strideIndirect},
        {"array_access_efficiency", &Loop::arrayAccessEfficiency}};
    return set(loop, texts, name, field, &Field::string) ||
           set(loop, counts, name, field, &Field::count) ||
           set(loop, numbers, name, field, &Field::number);
}

bool setLoopField(LoopAtThreads& point, std::string_view name, const Field& field) {
    using Point = LoopAtThreads;
    static const Members<Point, std::optional<int>> counts{
        {"active_threads", &Point::activeThreads}, {"samples", &Point::samples}};
    static const Members<Point, std::optional<double>> numbers{
        {"coverage", &Point::coverage},
        {"inclusive_coverage", &Point::inclusiveCoverage},
        {"time_s", &Point::seconds},
        {"inclusive_time_s", &Point::inclusiveSeconds},
        {"max_thread_s", &Point::maxThreadSeconds},
        {"max_thread_inclusive_s", &Point::maxThreadInclusiveSeconds},
        {"max_thread_share_of_wall", &Point::maxThreadShareOfWall},
        {"balance_speedup", &Point::balanceSpeedup},
        {"flop", &Point::flop},
        {"integer_multiply_adds", &Point::integerMultiplyAdds},
        {"bytes", &Point::bytes},
        {"model_s", &Point::modelSeconds},
        {"reported_gflops", &Point::reportedGflops},
        {"reported_efficiency", &Point::reportedEfficiency},
        {"reported_potential_speedup", &Point::reportedPotentialSpeedup}};
    return set(point, counts, name, field, &Field::count) ||
           set(point, numbers, name, field, &Field::number);
}

} // namespace opscope
