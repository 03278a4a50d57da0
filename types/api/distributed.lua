---@meta
-- Several GPUs and machines
--
-- Under `mpirun`, every rank makes the same calls in the same order; if they do not, or one fails, all get an
-- error. Without it there is one rank. The [guide](../scaling.md) has the algorithms that take `distributed = true`.

---@class gibbous
local gb = {}

---@class gibbous.distributed
gb.distributed = {}

---This process's rank, from 1.
---
---```lua
---print(gb.distributed.rank()) --> 1
---```
---@return integer
function gb.distributed.rank() end

---How many ranks the job has.
---
---```lua
---print(gb.distributed.size()) --> 1
---```
---@return integer
function gb.distributed.size() end

---This rank's run of the rows of X, as a view. Runs differ by at most one row, the longer ones first, and may be empty.
---
---```lua
---print(gb.distributed.shard(gb.range(1, 3))) --> {1, 2, 3}
---```
---@param X gibbous.Tensor
---@return gibbous.Tensor
function gb.distributed.shard(X) end

---Combines every rank's x, element by element, into each one's. NaN propagates.
---
---```lua
---print(gb.distributed.all_reduce_(gb.ones(2), "mean")) --> {1, 1}
---```
---@param x gibbous.Tensor of one shape and type on every rank
---@param operation? "sum"|"mean"|"prod"|"min"|"max" "sum"
---@return gibbous.Tensor x
function gb.distributed.all_reduce_(x, operation) end

---Copies one rank's x into every other's.
---
---```lua
---local weights = gb.distributed.broadcast_(gb.randn(4, 4))
---```
---@param x gibbous.Tensor of one shape and type on every rank
---@param root? integer 1
---@return gibbous.Tensor x
function gb.distributed.broadcast_(x, root) end

---Every rank's rows, in order of rank. A number, or a tensor with no axes, counts as one row.
---
---```lua
---print(gb.distributed.all_gather(gb.distributed.rank())) --> {1}
---```
---@param x gibbous.Tensor|number the ranks may have different numbers of rows
---@return gibbous.Tensor
function gb.distributed.all_gather(x) end

---Waits until every rank has called it, and its device's work is done.
---
---```lua
---gb.distributed.barrier()
---```
function gb.distributed.barrier() end
