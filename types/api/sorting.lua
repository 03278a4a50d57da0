---@meta
-- Sorting, counting and running sums
--
-- Sorts are stable, and NaN is the largest value.

---@class gibbous
local gb = {}

---The values in order along an axis.
---
---```lua
---local x = gb.tensor { 30, 10, 20 }
---print(x:sort { descending = true }) --> {30, 20, 10}
---```
---@param x gibbous.Tensor
---@param axis? integer the last
---@param options? {descending?: boolean}
---@return gibbous.Tensor
---@overload fun(x: gibbous.Tensor, options: {descending?: boolean}): gibbous.Tensor
function gb.sort(x, axis, options) end

---The indices that put the values in order along an axis.
---
---```lua
---local x = gb.tensor { 30, 10, 20 }
---print(x:argsort()) --> {2, 3, 1}
---```
---@param x gibbous.Tensor
---@param axis? integer the last
---@param options? {descending?: boolean}
---@return gibbous.Tensor
---@overload fun(x: gibbous.Tensor, options: {descending?: boolean}): gibbous.Tensor
function gb.argsort(x, axis, options) end

---The k largest values along an axis, from the largest down, and their indices.
---
---```lua
---local x = gb.tensor { 30, 10, 20 }
---print(x:topk(2)) --> {30, 20}  {1, 3}
---```
---@param x gibbous.Tensor
---@param k integer
---@param axis? integer the last
---@param options? {largest?: boolean} false for the k smallest, from the smallest up
---@return gibbous.Tensor values
---@return gibbous.Tensor indices
---@overload fun(x: gibbous.Tensor, k: integer, options: {largest?: boolean}): gibbous.Tensor, gibbous.Tensor
function gb.topk(x, k, axis, options) end

---The distinct values, ascending, with at most one NaN. Waits for the device.
---
---```lua
---local x = gb.tensor { 3, 1, 3 }
---print(x:unique()) --> {1, 3}
---```
---@param x gibbous.Tensor
---@return gibbous.Tensor
function gb.unique(x) end

---The index, from 1 to `#sorted + 1`, at which each value would keep a vector in order. A number gives a number.
---
---```lua
---print(gb.searchsorted(gb.tensor { 10, 20 }, gb.tensor { 5, 20, 25 })) --> {1, 2, 3}
---```
---@param sorted gibbous.Tensor
---@param values gibbous.Tensor|number
---@param options? {right?: boolean} go after equal elements, not before them
---@return gibbous.Result
function gb.searchsorted(sorted, values, options) end

---How often each of 1…`size` occurs, or the sum of the weights where it does.
---
---```lua
---local x = gb.tensor { 1, 3, 3 }
---print(x:bincount(4)) --> {1, 0, 2, 0}
---```
---@param x gibbous.Tensor
---@param size? integer the largest value
---@param options? {size?: integer, weights?: gibbous.Tensor}
---@return gibbous.Tensor
---@overload fun(x: gibbous.Tensor, options: {size?: integer, weights?: gibbous.Tensor}): gibbous.Tensor
function gb.bincount(x, size, options) end

---Adds a last axis of `size`, which is 1 at each value and 0 elsewhere.
---
---```lua
---local x = gb.tensor { 1, 3 }
---print(x:one_hot()) --> {{1, 0, 0}, {0, 0, 1}}
---```
---@param x gibbous.Tensor values from 1 to `size`
---@param size? integer the largest value
---@param options? {size?: integer, dtype?: gibbous.Dtype}
---@return gibbous.Tensor
---@overload fun(x: gibbous.Tensor, options: {size?: integer, dtype?: gibbous.Dtype}): gibbous.Tensor
function gb.one_hot(x, size, options) end

---Counts in bins that include their lower edge; the last includes both. NaN and values outside are left out.
---
---```lua
---local x = gb.tensor { 0.1, 0.2, 0.9 }
---print(x:histogram(2, { range = { 0, 1 } })) --> {2, 1}
---```
---@param x gibbous.Tensor
---@param bins? integer|gibbous.Tensor how many equal bins (10), or their ascending edges
---@param options? {bins?: integer|gibbous.Tensor, range?: number[]} `range` is {low, high}; by default, that of the
---  finite values
---@return gibbous.Tensor
---@overload fun(x: gibbous.Tensor, options: {bins?: integer|gibbous.Tensor, range?: number[]}): gibbous.Tensor
function gb.histogram(x, bins, options) end

---Running sums. Floats accumulate in float64, and the other types give `int64`.
---
---```lua
---print(gb.range(1, 4):cumsum()) --> {1, 3, 6, 10}
---```
---@param x gibbous.Tensor
---@param axis? integer by default, along the flattened tensor
---@param options? {exclusive?: boolean} leave each element out of its own sum
---@return gibbous.Tensor
---@overload fun(x: gibbous.Tensor, options: {exclusive?: boolean}): gibbous.Tensor
function gb.cumsum(x, axis, options) end

---x[i + 1] − x[i] along an axis.
---
---```lua
---local x = gb.tensor { 1, 4, 9 }
---print(x:diff()) --> {3, 5}
---```
---@param x gibbous.Tensor
---@param axis? integer the last
---@return gibbous.Tensor
function gb.diff(x, axis) end
