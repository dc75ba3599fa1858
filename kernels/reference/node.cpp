#include "kernels/reference/node.h"

#include "kernels/reference/parallel.h"

#include <algorithm>

namespace opscope::reference {

std::span<const double> Node::params(std::string_view name) const {
    const auto found = std::ranges::find(tensor.params, name, &Param::name);
    return found == tensor.params.end() ? std::span<const double>{} : found->values;
}

double Node::param(std::string_view name, double absent) const {
    const auto values = params(name);
    return values.empty() ? absent : values.front();
}

void Node::write(RowIndex index, std::span<const double> row) const {
    encode(typeOf(tensor), row, m_destination + result().offsetOf(index), tensor.nb[0]);
}

void Node::makeRows(const std::function<void(RowIndex, Row&)>& compute) const {
    const Rows rows = result();
    const TypeInfo& type = typeOf(tensor);
    inParallel(rows.count(), 4 * rows.ne[0], [&](int64_t begin, int64_t end) {
        Row row;
        for (int64_t number = begin; number < end; ++number) {
            const RowIndex index = rows.indexOf(number);
            compute(index, row);
            encode(type, std::span(row).first(rows.ne[0]), m_destination + rows.offsetOf(index),
                   tensor.nb[0]);
        }
    });
}

} // namespace opscope::reference
