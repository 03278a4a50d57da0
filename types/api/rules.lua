---@meta
-- Learning rules: fusing, loops, branches and your own CUDA
--
-- The [guide to learning rules](../learning-rules.md) says what fuses, and what a scan refuses.

---@class gibbous
local gb = {}

---A function that does what `fn` does, with its tensor operations gathered into as few kernels as possible. `fn`
---really runs on every call, so branches, loops, upvalues and `print` behave as usual, and a new number never
---recompiles. Elementwise results have the same bits as they would unfused.
---
---```lua
---local w = gb.ones(2)
---local decay = gb.fuse(function(rate) w:sub_(rate * w * w) end)
---decay(0.5)
---print(w) --> {0.5, 0.5}
---```
---@generic F: function
---@param fn F
---@return F|gibbous.Fuse
function gb.fuse(fn) end

---What `gb.fuse` returns: a real function, with one method.
---@class gibbous.Fuse: function
local Fuse = {}

---The kernels of the latest call, with their source.
---
---```lua
---local f = gb.fuse(function(x) return (x * 2):exp() end)
---f(gb.ones(3))
---print(f:explain())
---```
---@return string
function Fuse:explain() end

---Runs `step(a[t], b[t], …)` for every row t, or `step()` n times, without coming back to Lua. A vector's rows
---arrive as tensors of no axes, which is how a schedule gets in. State is updated in place, and random draws are
---fresh at each step.
---
---`step` is called once and recorded, so its Lua values are frozen. Reading a number, assigning to an upvalue,
---keeping a new tensor and a shape that depends on data are errors that name the fix. A scan inside a step is an
---inner loop, and is recorded once too.
---
---```lua
---local total = gb.zeros {}
---print(gb.scan(function(x) return total:add_(x) end, gb.range(1, 4))) --> {1, 3, 6, 10}
---```
---@param step function
---@param ... gibbous.Tensor|integer|{every?: integer, reverse?: boolean} tensors with a row for each step, or the
---  number of steps; then options. `every = 100` keeps the results of steps 100, 200 and so on. `reverse` goes from the
---  last row to the first, and its results keep the order of the rows
---@return gibbous.Tensor ... each tensor that `step` returns, stacked over the steps
function gb.scan(step, ...) end

---Calls `yes` if the test holds, and else `no`, and returns copies of the tensors that it returns. This is the `if`
---of a scan, where both are recorded and must return tensors of the same shapes and types; without `no`, nothing is
---returned there. Outside a scan it reads the test, which waits.
---
---```lua
---print(gb.cond(gb.tensor(2):gt(0), function() return gb.ones(2) end, function() return gb.zeros(2) end)) --> {1, 1}
---local evens = gb.zeros {}
---gb.scan(function(t)
---  gb.cond((t % 2):eq(0), function() evens:add_(1) end)
---end, gb.range(1, 4))
---print(evens:item()) --> 2.0
---```
---@param test gibbous.Tensor|boolean one element, which holds unless it is 0
---@param yes function
---@param no? function
---@return gibbous.Tensor ...
function gb.cond(test, yes, no) end

---Calls `body` while `test()` holds. Both take no arguments, and work on state in place. In a scan each is recorded
---once, and `test` must return a tensor.
---
---```lua
---local x = gb.tensor(100)
---local rounds = gb.while_loop(function() return x:gt(1) end, function() x:div_(2) end, { limit = 50 })
---print(rounds:item()) --> 7
---```
---@param test fun(): gibbous.Tensor|boolean gives one element
---@param body function
---@param options? {limit?: integer} `limit` ends the loop after so many rounds, without an error
---@return gibbous.Tensor rounds how often `body` ran: an int64 of no axes
function gb.while_loop(test, body, options) end

---How the latest scan or fused call ran: its kernels with their source, how a scan loops, and on a GPU the operation
---and line that kept its step from being one kernel.
---
---```lua
---local v = gb.zeros(3)
---gb.scan(function() v:add_(1) end, 10)
---print(gb.explain())
---```
---@return string
function gb.explain() end

---@class gibbous.KernelOptions
---@field name string of the `__global__` function
---@field source string CUDA C
---@field args string[] the type of each parameter, such as "float32*" for a tensor or "int64" for a number

---@alias gibbous.Launch {grid: integer|integer[], block: integer|integer[], shared?: integer}

---Compiles your own CUDA kernel at once, and returns the function that launches it. `args` is checked against the
---kernel's parameters, and errors give the source's line. Products are not contracted, so write `fmaf` where you
---mean it.
---
---In `k({grid =, block =, shared =}, …)`, `grid` and `block` are numbers or lists of up to three, and `shared` is
---bytes of dynamic shared memory. Every argument is checked before the launch: up to 32, of which 15 may be
---tensors, contiguous and on the GPU. The kernel's own indexing is not checked.
---
---```lua
---if gb.device() ~= "cpu" then
---  local source = "__global__ void twice(float *x) { x[threadIdx.x] *= 2; }"
---  local twice, x = gb.kernel { name = "twice", source = source, args = { "float32*" } }, gb.ones(4)
---  twice({ grid = 1, block = #x }, x)
---  print(x)
---end
---```
---@param options gibbous.KernelOptions
---@return fun(launch: gibbous.Launch, ...: any)
function gb.kernel(options) end
