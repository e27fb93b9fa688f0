#pragma once

// The cost model's constants, fitted to the timings of many plans of several hundred random shapes on an
// H100. Times are in a multiprocessor's cycles, and rates in bytes a cycle. They serve to rank plans, and are
// not measurements of the hardware one by one.
namespace warploom::kernels::fitted {

// A step on one multiprocessor.
inline constexpr double idle_clock = 0.939;  ///< The length of a cycle with no tensor core busy.
inline constexpr double busy_clock =
    0.222;  ///< What all of them add to it, since they draw the voltage down.
inline constexpr double shared_rate = 159;
inline constexpr double step_floor = 45.7;  ///< What a lone warpgroup takes beside its instructions.
inline constexpr double step_overhead = 36.1;
inline constexpr double intake_rate = 144;     ///< From L2 into one multiprocessor.
inline constexpr double copy_issue = 33.3;     ///< For each box of TMA.
inline constexpr double filled_line = 8;       ///< For each row or column that TMA fills with zeros.
inline constexpr double l2_latency = 2430;     ///< From a stage's release to its refill.
inline constexpr double memory_latency = 104;  ///< On top of that, for loads that miss.
inline constexpr double crowding = 0.00937;    ///< The chance that two resident blocks of one grid meet.

// L2 and device memory.
inline constexpr double l2_rate = 48.4;          ///< For each multiprocessor of the device.
inline constexpr double coalesced_share = 1.08;  ///< The weight of loads that other blocks make too.
inline constexpr double split_line = 0.518;      ///< What a line costs more if it straddles cache lines.
inline constexpr double split_sector = 1.07;     ///< And if it straddles sectors too.
inline constexpr double line_traffic = 10.2;  ///< The bytes that a written line counts for, beside its own.
inline constexpr double partial_write = 281;  ///< And if it ends inside a sector.
inline constexpr double memory_efficiency = 0.917;
inline constexpr double short_run_loss = 0.0155;  ///< Of the efficiency, for runs of 128 bytes.
inline constexpr double unstreamed_loss = 0.128;  ///< Of the efficiency, unless an operand is read just once.
inline constexpr double reread_share = 0.704;     ///< Of an operand that is read again, what L2 has lost.
inline constexpr double write_share = 0.801;      ///< Of the output, what reaches memory during the kernel.
inline constexpr double uneven_loss = 0.205;  ///< For the share of the last round of blocks that is empty.

// Around the steps.
inline constexpr double launch = 2530;
inline constexpr double resident_gain = 346;  ///< Where the next kernel's blocks find room early.
inline constexpr double fill_share = 1.53;    ///< Of a stage's intake, before the first step.
inline constexpr double tile_overhead = 61.3;
inline constexpr double tile_floor = 643;       ///< The least for a tile, however few its steps.
inline constexpr double block_turnover = 9300;  ///< From a block's end to its successor's full speed.
inline constexpr double split = 215;            ///< For a cluster to add its sums.
inline constexpr double split_rate = 8.87;

// The epilogue.
inline constexpr double instruction = 0.0107;   ///< For each instruction on one element.
inline constexpr double loaded_input = 0.0623;  ///< For each element of a matrix that threads load.
inline constexpr double write_rate = 21.6;
inline constexpr double chunk_overhead = 39.2;
inline constexpr double written_line = 0.535;
inline constexpr double thread_write = 0.0418;  ///< For each element that threads write.
inline constexpr double covered_share = 0.439;  ///< Of the writing, what a deferral leaves in the open.
inline constexpr double team_share = 0.0443;    ///< Of the epilogue, what a second team does.

// The other kernels.
inline constexpr double fold = 2120;
inline constexpr double fold_rate = 923;
inline constexpr double repack = 1690;
inline constexpr double repack_efficiency = 0.882;
inline constexpr double warp_launch = 212;
inline constexpr double warp_slowdown = 2.6;  ///< Of mma.sync beside wgmma.
inline constexpr double warp_step = 181;
inline constexpr double warp_load = 0.196;  ///< For each load of a step.

}  // namespace warploom::kernels::fitted
