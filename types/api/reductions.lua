---@meta
-- Sums, means, extremes and other reductions
--
-- `x:sum()` returns a Lua value, and so waits for the device. With an axis, a list of axes, `keepdims` or `out`, a
-- reduction returns a tensor and does not wait. float32 data is summed in float64, and a Lua number keeps that
-- precision.
--
-- Reducing no elements is an error unless there is a natural answer, as for sums, products, norms, `any` and `all`.
-- The functions that start with `nan` leave NaN out; if nothing else is there, the result is NaN (a sum 0, an index
-- 1).

---@class gibbous
local gb = {}

---@class gibbous.ReduceOptions
---@field keepdims? boolean keep the reduced axes, with size 1
---@field out? gibbous.Tensor where to write

---@class gibbous.BlendOptions: gibbous.ReduceOptions
---@field alpha? number out ← alpha·result + beta·out; 1
---@field beta? number 0, in which case `out` is not read

---@class gibbous.SpreadOptions: gibbous.BlendOptions
---@field ddof? number 0; 1 gives the estimate from a sample

---Σ x. Integers give `int64`.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:sum(), x:sum(2)) --> 21.0  {6, 15}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.sum(x, axes, options) end

---Σ x². Integers give `int64`.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:sum_squares(), x:sum_squares(2)) --> 91.0  {14, 77}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.sum_squares(x, axes, options) end

---Π x. Integers give `int64`.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:prod(), x:prod(2)) --> 720.0  {6, 120}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.prod(x, axes, options) end

---Σ abs(x). Integers give `int64`.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:norm1(), x:norm1(2)) --> 21.0  {6, 15}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.norm1(x, axes, options) end

---√Σ x².
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:norm2(), x:norm2(2)) --> 9.53939  {3.74166, 8.77496}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.norm2(x, axes, options) end

---Σ x/n.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:mean(), x:mean(2)) --> 3.5  {2, 5}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.mean(x, axes, options) end

---The variance, Σ (x − mean)²/(n − ddof). A constant gives exactly 0.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:var(), x:var(2)) --> 2.91667  {0.666667, 0.666667}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.SpreadOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.SpreadOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.var(x, axes, options) end

---The standard deviation, √(Σ (x − mean)²/(n − ddof)). A constant gives exactly 0.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:std(), x:std(2)) --> 1.70783  {0.816497, 0.816497}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.SpreadOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.SpreadOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.std(x, axes, options) end

---Σ exp(x).
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:sum_exp(), x:sum_exp(2)) --> 636.633  {30.1929, 606.44}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.sum_exp(x, axes, options) end

---ln Σ exp(x), without overflow.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:logsumexp(), x:logsumexp(2)) --> 6.45619  {3.40761, 6.40761}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.logsumexp(x, axes, options) end

---The middle value, or the mean of the middle two. NaN if any value is.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:median(), x:median(2)) --> 3.5  {2, 5}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.median(x, axes, options) end

---The value below which a share q of the values lie, interpolated linearly. NaN if any value is.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:quantile(0.25), x:quantile(0.25, 2)) --> 2.25  {1.5, 4.5}
---```
---@param x gibbous.Tensor
---@param q number from 0 to 1
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, q: number, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, q: number, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.quantile(x, q, axes, options) end

---√Σ (x − y)².
---
---```lua
---print(gb.dist(gb.tensor { 3, 4 }, gb.zeros(2))) --> 5.0
---```
---@param x gibbous.Tensor
---@param y gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, y: gibbous.Tensor, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, y: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.dist(x, y, axes, options) end

---The least value. NaN if any value is.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:min(), x:min(2)) --> 1.0  {1, 4}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.min(x, axes, options) end

---The greatest value. NaN if any value is.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:max(), x:max(2)) --> 6.0  {3, 6}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.max(x, axes, options) end

---The index of the least value. NaN wins, and ties go to the lowest index. Over several axes the index is flat.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:argmin(), x:argmin(2)) --> 1  {1, 1}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.ReduceOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.ReduceOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.argmin(x, axes, options) end

---The index of the greatest value. NaN wins, and ties go to the lowest index. Over several axes the index is flat.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:argmax(), x:argmax(2)) --> 6  {3, 3}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.ReduceOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.ReduceOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.argmax(x, axes, options) end

---Whether any value is not 0.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:gt(5):any(), x:gt(5):any(2)) --> true  {false, true}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.ReduceOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.ReduceOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.any(x, axes, options) end

---Whether no value is 0.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:gt(3):all(), x:gt(3):all(2)) --> false  {false, true}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.ReduceOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.ReduceOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.all(x, axes, options) end

---Whether any value is NaN.
---
---```lua
---local x = gb.tensor { 1, 0 / 0, 3, 8 }
---print(x:has_nan()) --> true
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.ReduceOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.ReduceOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.has_nan(x, axes, options) end

---Whether any value is infinite.
---
---```lua
---print(gb.tensor({ 1, math.huge }):has_inf()) --> true
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.ReduceOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.ReduceOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.has_inf(x, axes, options) end

---How many elements equal `value`.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:count(5), x:count(5, 2)) --> 1  {0, 1}
---```
---@param x gibbous.Tensor
---@param value gibbous.Tensor|number|boolean
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, value: gibbous.Tensor|number|boolean, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, value: any, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.count(x, value, axes, options) end

---The sum of the values that are not NaN.
---
---```lua
---local x = gb.tensor { 1, 0 / 0, 3, 8 }
---print(x:nansum()) --> 12.0
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.nansum(x, axes, options) end

---The mean of the values that are not NaN.
---
---```lua
---local x = gb.tensor { 1, 0 / 0, 3, 8 }
---print(x:nanmean()) --> 4.0
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.nanmean(x, axes, options) end

---The variance of the values that are not NaN.
---
---```lua
---local x = gb.tensor { 1, 0 / 0, 3, 8 }
---print(x:nanvar()) --> 8.66667
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.SpreadOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.SpreadOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.nanvar(x, axes, options) end

---The standard deviation of the values that are not NaN.
---
---```lua
---local x = gb.tensor { 1, 0 / 0, 3, 8 }
---print(x:nanstd()) --> 2.94392
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.SpreadOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.SpreadOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.nanstd(x, axes, options) end

---The least of the values that are not NaN.
---
---```lua
---local x = gb.tensor { 1, 0 / 0, 3, 8 }
---print(x:nanmin()) --> 1.0
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.nanmin(x, axes, options) end

---The greatest of the values that are not NaN.
---
---```lua
---local x = gb.tensor { 1, 0 / 0, 3, 8 }
---print(x:nanmax()) --> 8.0
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.nanmax(x, axes, options) end

---The index of the least of the values that are not NaN.
---
---```lua
---local x = gb.tensor { 1, 0 / 0, 3, 8 }
---print(x:nanargmin()) --> 1
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.ReduceOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.ReduceOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.nanargmin(x, axes, options) end

---The index of the greatest of the values that are not NaN.
---
---```lua
---local x = gb.tensor { 1, 0 / 0, 3, 8 }
---print(x:nanargmax()) --> 4
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.ReduceOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.ReduceOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.nanargmax(x, axes, options) end

---The median of the values that are not NaN.
---
---```lua
---local x = gb.tensor { 1, 0 / 0, 3, 8 }
---print(x:nanmedian()) --> 3.0
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.nanmedian(x, axes, options) end

---A quantile of the values that are not NaN, interpolated linearly.
---
---```lua
---local x = gb.tensor { 1, 0 / 0, 3, 8 }
---print(x:nanquantile(0.25)) --> 2.0
---```
---@param x gibbous.Tensor
---@param q number from 0 to 1
---@param axes? gibbous.Axes all
---@param options? gibbous.BlendOptions
---@return gibbous.Result
---@overload fun(x: gibbous.Tensor, q: number, options: gibbous.BlendOptions): gibbous.Result
---@overload fun(x: gibbous.Tensor, q: number, axes: gibbous.Axes, options?: table): gibbous.Tensor
function gb.nanquantile(x, q, axes, options) end
