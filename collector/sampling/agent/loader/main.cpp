// The loader agent. The dynamic loader calls it for each module that it has mapped and not yet run.
// It logs where the module lies, or leads the module's functions into their counting copies.

#include "collector/sampling/agent/shared.h"
#include "collector/worker/clock.h"

#include <cstdio>
#include <cstring>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

namespace opscope::agent {
namespace {

TimerLog* timerLog = nullptr;
CounterBoard* board = nullptr;

void* pointerTo(uint64_t address) {
    return reinterpret_cast<void*>(address); // NOLINT(performance-no-int-to-ptr)
}

void logSegments(int file, uint64_t bias, bool isProgram) {
    TimerLog::Load load{.timeNs = nowNs(), .process = getpid(), .isProgram = isProgram};
    char link[32];
    std::snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    Elf64_Ehdr header{};
    if (readlink(link, load.path, sizeof load.path - 1) < 0 ||
        pread(file, &header, sizeof header, 0) < 0) {
        return;
    }
    for (size_t i = 0; i < header.e_phnum; ++i) {
        Elf64_Phdr segment{};
        const auto offset = static_cast<off_t>(header.e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, offset) > 0 && segment.p_type == PT_LOAD &&
            (segment.p_flags & PF_X) != 0) {
            load.start = bias + segment.p_vaddr;
            load.bytes = segment.p_memsz;
            load.offset = segment.p_offset;
            timerLog->loads.add(load);
            load.isProgram = false;
        }
    }
}

/// Within reach of 32-bit distances, and below the module, since the heap grows above a program.
uint8_t* mapNear(uint64_t moduleStart, uint64_t bytes) {
    constexpr uint64_t step = uint64_t{1} << 16;
    constexpr uint64_t reach = uint64_t{1} << 30;
    for (uint64_t below = bytes; below < reach && below + step < moduleStart; below += step) {
        void* wanted = pointerTo((moduleStart - below) / step * step);
        void* memory = mmap(wanted, bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
        if (memory == wanted) {
            return static_cast<uint8_t*>(memory);
        }
        if (memory != MAP_FAILED) {
            munmap(memory, bytes);
        }
    }
    return nullptr;
}

bool writeJump(uint64_t from, uint64_t to) {
    constexpr uint64_t page = 4096;
    uint8_t jump[5] = {0xE9};
    const auto distance = static_cast<uint32_t>(to - from - sizeof jump);
    std::memcpy(jump + 1, &distance, sizeof distance);
    void* pages = pointerTo(from / page * page);
    const size_t bytes = from % page + sizeof jump;
    if (mprotect(pages, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        return false;
    }
    std::memcpy(pointerTo(from), jump, sizeof jump);
    mprotect(pages, bytes, PROT_READ | PROT_EXEC);
    return true;
}

bool apply(const CounterBoard::Patch& patch, uint64_t bias) {
    uint8_t* code = mapNear(bias + patch.moduleStart, patch.code.count);
    if (code == nullptr) {
        return false;
    }
    const auto codeStart = reinterpret_cast<uint64_t>(code);
    std::memcpy(code, board->at<uint8_t>(patch.code), patch.code.count);
    for (uint64_t i = 0; i < patch.references.count; ++i) {
        uint8_t* field = code + board->at<uint64_t>(patch.references)[i];
        uint32_t distance = 0;
        std::memcpy(&distance, field, sizeof distance);
        distance += bias - codeStart;
        std::memcpy(field, &distance, sizeof distance);
    }
    bool isWhole = mprotect(code, patch.code.count, PROT_READ | PROT_EXEC) == 0;
    const uint64_t* entries = board->at<uint64_t>(patch.entries);
    for (uint64_t i = 0; isWhole && i < patch.entries.count; ++i) {
        isWhole = writeJump(bias + entries[2 * i], codeStart + entries[2 * i + 1]);
    }
    return isWhole;
}

void applyPatchOf(int file, uint64_t bias) {
    struct stat status{};
    fstat(file, &status);
    for (uint64_t i = 0; i < board->patches.count; ++i) {
        auto& patch = board->at<CounterBoard::Patch>(board->patches)[i];
        if (patch.device == status.st_dev && patch.inode == status.st_ino && apply(patch, bias)) {
            patch.wasApplied = true;
        }
    }
}

} // namespace
} // namespace opscope::agent

using namespace opscope::agent;

extern "C" [[gnu::visibility("default")]] unsigned la_version(unsigned version) {
    constexpr uint64_t vdsoBytes = 0x2000;
    timerLog = attach<TimerLog>();
    board = attach<CounterBoard>();
    if (timerLog != nullptr) {
        timerLog->loads.add({opscope::nowNs(), getauxval(AT_SYSINFO_EHDR), vdsoBytes, 0, getpid(),
                             false, "[vdso]"});
    }
    if (board != nullptr && !board->takeRow()) {
        board = nullptr;
    }
    return version;
}

extern "C" [[gnu::visibility("default")]] unsigned la_objopen(link_map* map, Lmid_t, uintptr_t*) {
    const bool isProgram = *map->l_name == '\0';
    const int file = open(isProgram ? "/proc/self/exe" : map->l_name, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return 0;
    }
    if (timerLog != nullptr) {
        logSegments(file, map->l_addr, isProgram);
    }
    if (board != nullptr) {
        applyPatchOf(file, map->l_addr);
    }
    close(file);
    return 0;
}
