#include "kernels/cases/ops/exported_rules.h"

#include "kernels/cases/ops/families.h"
#include "kernels/cases/syntax.h"

#include <algorithm>

namespace opscope {
namespace {

bool divides(int64_t part, int64_t whole) {
    return part == whole || (part > 0 && whole % part == 0);
}

bool keepsShape(const RawOp& op) { return op.ne(0) == op.result.ne; }

bool broadcasts(const RawOp& op) {
    return keepsShape(op) && std::ranges::equal(op.ne(1), op.ne(0), divides);
}

bool fitsMulMat(const RawOp& op) {
    const auto &a = op.ne(0), &b = op.ne(1);
    return a[0] == b[0] && divides(a[2], b[2]) && divides(a[3], b[3]) && op.result.type == "f32" &&
           op.result.ne == Shape{a[1], b[1], b[2], b[3]};
}

bool fitsMulMatId(const RawOp& op) {
    const auto &a = op.ne(0), &b = op.ne(1), &ids = op.ne(2);
    return a[0] == b[0] && a[3] == 1 && b[3] == 1 && divides(b[1], ids[0]) &&
           ids == Shape{ids[0], b[2], 1, 1} && ids[0] <= a[2] && op.sources[2].type == "i32" &&
           op.result.type == "f32" && op.result.ne == Shape{a[1], ids[0], b[2], 1};
}

bool fitsGetRows(const RawOp& op) {
    const auto &table = op.ne(0), &rows = op.ne(1);
    return rows == Shape{rows[0], table[2], table[3], 1} && op.sources[1].type == "i32" &&
           op.result.ne == Shape{table[0], rows[0], rows[1], rows[2]};
}

bool fitsSetRows(const RawOp& op) {
    const auto &rows = op.ne(0), &indices = op.ne(1), &target = op.ne(2);
    return rows == Shape{target[0], indices[0], target[2], target[3]} && target == op.result.ne &&
           divides(indices[1], rows[2]) && divides(indices[2], rows[3]);
}

bool fitsCopy(const RawOp& op) {
    const auto count = [](const Shape& ne) { return product({ne[0], ne[1], ne[2], ne[3]}); };
    return count(op.ne(0)) == count(op.result.ne) &&
           (op.sources.size() == 1 || op.ne(1) == op.result.ne);
}

bool fitsGlu(const RawOp& op) {
    auto half = op.ne(0);
    half[0] /= 2;
    return op.sources.size() == 1 ? half == op.result.ne : keepsShape(op) && op.ne(1) == op.ne(0);
}

/// Whether the optional mask at `slot`, and the sinks after it, suit scores of this shape.
bool fitsMask(const RawOp& op, size_t slot, const Shape& scores) {
    if (op.sources.size() <= slot) {
        return true;
    }
    const auto& mask = op.ne(slot);
    const bool covers = mask[0] == scores[0] && mask[1] >= scores[1] &&
                        divides(mask[2], scores[2]) && divides(mask[3], scores[3]);
    return (covers || op.sources[slot].isAbsent()) &&
           (op.sources.size() == slot + 1 || op.ne(slot + 1)[0] == scores[2]);
}

bool fitsSoftMax(const RawOp& op) { return keepsShape(op) && fitsMask(op, 1, op.ne(0)); }

bool fitsAttention(const RawOp& op) {
    const auto &q = op.ne(0), &k = op.ne(1), &v = op.ne(2);
    return k == Shape{q[0], v[1], v[2], q[3]} && v[3] == q[3] && divides(k[2], q[2]) &&
           op.result.ne == Shape{v[0], q[2], q[1], q[3]} &&
           fitsMask(op, 3, {k[1], q[1], q[2], q[3]});
}

bool fitsRope(const RawOp& op) {
    const auto& x = op.ne(0);
    const int64_t dims = op.params[1];
    const int64_t mode = op.params[2];
    const int64_t offset = op.params[15];
    const int64_t rotated = mode == 24 ? 2 * dims : dims;
    const auto sections = std::span(op.params).subspan(11, 4);
    const bool hasSections = (mode & 8) != 0;
    return keepsShape(op) && dims > 0 && rotated % 2 == 0 && offset >= 0 &&
           offset + rotated <= x[0] && op.sources[1].type == "i32" &&
           op.ne(1)[0] / (hasSections ? 4 : 1) == x[2] &&
           (!hasSections || (std::ranges::min(sections) >= 0 && std::ranges::max(sections) > 0)) &&
           (op.sources.size() == 2 || op.ne(2)[0] >= rotated / 2);
}

constexpr RawRule kRules[] = {
    {"MUL_MAT", 2, 2, fitsMulMat, "prec,hint", kProductNmse},
    {"MUL_MAT_ID", 3, 3, fitsMulMatId, "", kProductNmse},
    {"OUT_PROD", 2, 2, nullptr, "", kProductNmse},
    {"GET_ROWS", 2, 2, fitsGetRows},
    {"SET_ROWS", 3, 3, fitsSetRows, "", kProductNmse},
    {"CPY", 2, 2, fitsCopy, "", kProductNmse},
    {"CONT,DUP", 1, 1, fitsCopy},
    {"ADD,SUB,MUL,DIV", 2, 2, broadcasts},
    {"ADD_ID", 3, 3, keepsShape},
    {"ABS,SGN,NEG,STEP,TANH,ELU,RELU,SIGMOID,GELU,GELU_QUICK,GELU_ERF,SILU,HARDSWISH,HARDSIGMOID,"
     "EXP,EXPM1,SOFTPLUS,FLOOR,CEIL,ROUND,TRUNC,SQR,SQRT,LOG,SIN,COS,CUMSUM",
     1, 1, keepsShape},
    {"REGLU,GEGLU,SWIGLU,GEGLU_ERF,GEGLU_QUICK", 1, 2, fitsGlu, "_,swapped"},
    {"SWIGLU_OAI", 2, 2, fitsGlu, "_,swapped,alpha.f,limit.f"},
    {"SCALE", 1, 1, keepsShape, "s.f,b.f"},
    {"CLAMP", 1, 1, keepsShape, "min.f,max.f"},
    {"FILL", 1, 1, keepsShape, "c.f"},
    {"LEAKY_RELU", 1, 1, keepsShape, "negative_slope.f"},
    {"NORM,RMS_NORM,L2_NORM", 1, 1, keepsShape, "eps.f"},
    {"GROUP_NORM", 1, 1, keepsShape, "n_groups,eps.f"},
    {"SOFT_MAX", 1, 3, fitsSoftMax, "scale.f,max_bias.f", 1e-6},
    {"FLASH_ATTN_EXT", 3, 5, fitsAttention, "scale.f,max_bias.f,logit_softcap.f,prec",
     kProductNmse},
    {"ROPE", 2, 3, fitsRope,
     "_,n_dims,mode,_,n_ctx_orig,freq_base.f,freq_scale.f,ext_factor.f,attn_factor.f,beta_fast.f,"
     "beta_slow.f,_,_,_,_,n_offs"},
    {"DIAG_MASK_INF", 1, 1, keepsShape, "n_past"},
    {"SUM,SUM_ROWS,MEAN,ARGMAX,REPEAT,DIAG,TOP_K"},
    {"ARGSORT", 1, 1, keepsShape, "order"},
    {"TRI", 1, 1, keepsShape, "type"},
    {"ROLL", 1, 1, keepsShape, "shift0,shift1,shift2,shift3"},
    {"SET,ACC", 2, 2, keepsShape, "nb1,nb2,nb3,offset"},
    {"CONCAT", 2, 2, nullptr, "dim"},
    {"PAD", 1, 1, nullptr, "lp0,rp0,lp1,rp1,lp2,rp2,lp3,rp3,circular"},
    {"UPSCALE", 1, 1, nullptr, "mode"},
    {"ARANGE", 0, 0, nullptr, "start.f,stop.f,step.f"},
    {"IM2COL", 2, 2, nullptr, "s0,s1,p0,p1,d0,d1,is_2D", kProductNmse},
    {"POOL_2D", 1, 1, nullptr, "op,k0,k1,s0,s1,p0,p1"},
    {"SOLVE_TRI,SSM_CONV", 2, 2},
    {"SSM_SCAN", 7, 7, nullptr, "K", 2e-7},
    {"RWKV_WKV6", 6, 6},
    {"RWKV_WKV7", 7, 7, nullptr, "", 5e-3},
    {"GATED_LINEAR_ATTN", 5, 5, nullptr, "scale.f"},
    {"GATED_DELTA_NET", 6, 6, nullptr, "K"},
    {"LIGHTNING_INDEXER", 4, 4, nullptr, "", 1e-6},
    {"DSV4_HC_COMB", 3, 3, nullptr, "eps.f,n_iter"},
    {"DSV4_HC_PRE", 2, 2},
    {"DSV4_HC_POST", 4, 4},
};

} // namespace

const RawRule* findRawRule(std::string_view op) {
    for (const auto& rule : kRules) {
        for (auto names = rule.names; !names.empty();) {
            if (takeItem(names) == op) {
                return &rule;
            }
        }
    }
    return nullptr;
}

} // namespace opscope
