---@meta
-- Devices, memory and timing
--
-- The default device is the first GPU, else the CPU. A GPU starts when it is first used.

---@class gibbous
---@field version string that of gibbous
local gb = {}

---The name of the default device, or of the one that holds x: `"cpu"` or `"cuda:N"`.
---
---```lua
---print(gb.device(), gb.ones(1):to("cpu"):device())
---```
---@param x? gibbous.Tensor
---@return string
function gb.device(x) end

---The name of the default device.
---
---```lua
---print(gb.current_device())
---```
---@return string
function gb.current_device() end

---Chooses the default device. A GPU that cannot be used is an error that says why.
---
---```lua
---gb.set_device "cpu"
---print(gb.ones(1):device()) --> cpu
---```
---@param name string "cpu", "cuda" or "cuda:N"
function gb.set_device(name) end

---The names of all the devices, with `"cpu"` first. A GPU that is too old is left out.
---
---```lua
---print(table.concat(gb.devices(), ", "))
---```
---@return string[]
function gb.devices() end

---The number of GPUs that can be used.
---
---```lua
---print(gb.device_count())
---```
---@return integer
function gb.device_count() end

---A device's hardware, in words.
---
---```lua
---print(gb.device_description "cpu")
---```
---@param name? string the default device
---@return string
function gb.device_description(name) end

---What `gibbous --info` prints: the version, and each device with its free memory, or why there is no GPU.
---
---```lua
---print(gb.info())
---```
---@return string
function gb.info() end

---Chooses the default device, and starts it now.
---
---```lua
---gb.init()
---```
---@param device? string|integer a name, or CUDA's number; the default device
function gb.init(device) end

---Releases all that this Lua state holds on GPUs, its tensors included, and resets the generator. The next use
---starts again. Other Lua states and the host program keep what is theirs.
---
---```lua
---gb.shutdown()
---print(gb.rng_state().seed) --> 0
---```
function gb.shutdown() end

---Waits for all queued work, and raises what went wrong in it.
---
---```lua
---gb.ones(1000):exp_()
---gb.synchronize()
---```
function gb.synchronize() end

---The wall seconds that fn(...) takes, with the device work that it starts.
---
---```lua
---print(gb.time(gb.sort, gb.rand(1000)))
---```
---@param fn function
---@param ... any
---@return number
function gb.time(fn, ...) end

---@class gibbous.MemoryInfo
---@field free integer with the pooled blocks
---@field total integer
---@field in_use integer by tensors
---@field cached integer in pooled blocks

---A device's memory, in bytes.
---
---```lua
---print(gb.memory_info().free / 2 ^ 30)
---```
---@param name? string the default device
---@return gibbous.MemoryInfo
function gb.memory_info(name) end

---Bounds the memory that a device's tensors and scratch take. Past it, an operation is an error. Neighbours, maps,
---k-means and correlation work in pieces that fit.
---
---```lua
---gb.set_memory_limit(2 ^ 32)
---print(gb.memory_limit()) --> 4294967296
---gb.set_memory_limit(nil)
---```
---@param bytes? integer at least 2^20; nil lifts the limit
---@param name? string the default device
function gb.set_memory_limit(bytes, name) end

---A device's limit in bytes, or all its memory if that is less or no limit is set.
---
---```lua
---print(gb.memory_limit "cpu" / 2 ^ 30)
---```
---@param name? string the default device
---@return integer
function gb.memory_limit(name) end

---@class gibbous.Counters
---@field kernels_compiled integer
---@field kernels_launched integer
---@field graphs_captured integer CUDA graphs made for scans; a later scan of the same step uses the same one
---@field bytes_in_use integer
---@field bytes_peak integer

---Totals over all the devices. A library routine such as a sort counts as one kernel, as does a plan on the CPU.
---
---```lua
---local x, before = gb.ones(3), gb.counters().kernels_launched
---x:add_(1)
---print(gb.counters().kernels_launched - before) --> 1
---```
---@return gibbous.Counters
function gb.counters() end

---Sets the counter `bytes_peak` to the bytes in use now.
---
---```lua
---gb.reset_peak()
---print(gb.counters().bytes_peak)
---```
function gb.reset_peak() end

---Collects garbage, and returns pooled blocks and the CUDA graphs of earlier scans to the system.
---
---```lua
---gb.empty_cache()
---print(gb.memory_info().cached) --> 0
---```
function gb.empty_cache() end
