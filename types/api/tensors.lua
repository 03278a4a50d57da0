---@meta
-- Making, inspecting and copying tensors
--
-- A shape is a list, or separate numbers. A function that takes a tensor first is also a method: `gb.exp(x)` is
-- `x:exp()`. `#x` is the number of rows, and `tostring(x)` shows the values, type, shape and device; of more than
-- 1,000 elements, only the corners.
--
-- The operators `+ - * / // % ^` are elementwise, and `& | ~` combine masks.

---@class gibbous
local gb = {}

---@alias gibbous.Dtype "float32"|"float64"|"int64"|"int32"|"uint8"|"bool"
---@alias gibbous.Axes integer|integer[]
---@alias gibbous.Shape integer|integer[]

---A tensor or a Lua value, as the arguments decide.
---@alias gibbous.Result any

---@class gibbous.Placement
---@field dtype? gibbous.Dtype "float32" unless the function says otherwise
---@field device? string by default, gb.device()

---@class gibbous.FunctorOptions
---@field out? gibbous.Tensor where to write; any type or layout
---@field mask? gibbous.Tensor where it is false, the destination keeps its value; it needs `out` or the in-place
---  form

---@class gibbous.MaskOption
---@field mask? gibbous.Tensor where it is false, the destination keeps its value

---A tensor from nested tables, a number, or another tensor, which it copies. Booleans give `bool`.
---
---```lua
---print(gb.tensor({ { 1, 2 }, { 3, 4 } }, { dtype = "int64" })) --> {{1, 2}, {3, 4}}
---```
---@param data table|number|boolean|gibbous.Tensor
---@param options? gibbous.Placement
---@return gibbous.Tensor
function gb.tensor(data, options) end

---A tensor of zeros.
---
---```lua
---print(gb.zeros(2, 3)) --> {{0, 0, 0}, {0, 0, 0}}
---```
---@param ... gibbous.Shape|gibbous.Placement the shape, then the options `dtype` and `device`
---@return gibbous.Tensor
function gb.zeros(...) end

---A tensor of ones.
---
---```lua
---print(gb.ones({ 2, 2 }, { dtype = "bool" })) --> {{true, true}, {true, true}}
---```
---@param ... gibbous.Shape|gibbous.Placement the shape, then the options `dtype` and `device`
---@return gibbous.Tensor
function gb.ones(...) end

---A tensor whose elements are not set.
---
---```lua
---print(gb.empty(3):fill_(7)) --> {7, 7, 7}
---```
---@param ... gibbous.Shape|gibbous.Placement the shape, then the options `dtype` and `device`
---@return gibbous.Tensor
function gb.empty(...) end

---A tensor with one value throughout. A tensor as the value is broadcast.
---
---```lua
---print(gb.full({ 2, 2 }, 0.5)) --> {{0.5, 0.5}, {0.5, 0.5}}
---```
---@param shape gibbous.Shape
---@param value number|boolean|gibbous.Tensor
---@param options? gibbous.Placement
---@return gibbous.Tensor
function gb.full(shape, value, options) end

---Zeros with the shape of x, and by default its type and device.
---
---```lua
---print(gb.zeros_like(gb.range(1, 3))) --> {0, 0, 0}
---```
---@param x gibbous.Tensor
---@param options? gibbous.Placement
---@return gibbous.Tensor
function gb.zeros_like(x, options) end

---Ones with the shape of x, and by default its type and device.
---
---```lua
---print(gb.ones_like(gb.range(1, 3))) --> {1, 1, 1}
---```
---@param x gibbous.Tensor
---@param options? gibbous.Placement
---@return gibbous.Tensor
function gb.ones_like(x, options) end

---A matrix with ones on its diagonal, and zeros elsewhere.
---
---```lua
---print(gb.eye(2, 3)) --> {{1, 0, 0}, {0, 1, 0}}
---```
---@param rows integer
---@param columns? integer as many as `rows`
---@param options? gibbous.Placement
---@return gibbous.Tensor
---@overload fun(rows: integer, options: gibbous.Placement): gibbous.Tensor
function gb.eye(rows, columns, options) end

---The values of Lua's `for i = first, last, step`. The type is `int64` if `first` and `step` are integers.
---
---```lua
---print(gb.range(10, 1, -3)) --> {10, 7, 4, 1}
---```
---@param first number
---@param last number
---@param step? number 1
---@param options? gibbous.Placement
---@return gibbous.Tensor
---@overload fun(first: number, last: number, options: gibbous.Placement): gibbous.Tensor
function gb.range(first, last, step, options) end

---Evenly spaced values, with both ends exact.
---
---```lua
---print(gb.linspace(0, 1, 5)) --> {0, 0.25, 0.5, 0.75, 1}
---```
---@param first number
---@param last number
---@param count integer
---@param options? gibbous.Placement
---@return gibbous.Tensor
function gb.linspace(first, last, count, options) end

---The size of each axis.
---
---```lua
---print(table.unpack(gb.zeros(2, 3):shape())) --> 2  3
---```
---@param x gibbous.Tensor
---@return integer[]
function gb.shape(x) end

---The size of one axis.
---
---```lua
---print(gb.zeros(2, 3):size(-1)) --> 3
---```
---@param x gibbous.Tensor
---@param axis integer
---@return integer
function gb.size(x, axis) end

---The number of axes.
---
---```lua
---print(gb.zeros(2, 3):ndim()) --> 2
---```
---@param x gibbous.Tensor
---@return integer
function gb.ndim(x) end

---The number of elements.
---
---```lua
---print(gb.zeros(2, 3):numel()) --> 6
---```
---@param x gibbous.Tensor
---@return integer
function gb.numel(x) end

---The type of the elements.
---
---```lua
---print(gb.range(1, 3):dtype()) --> int64
---```
---@param x gibbous.Tensor
---@return gibbous.Dtype
function gb.dtype(x) end

---Whether the elements lie in memory in order, with no gaps.
---
---```lua
---print(gb.zeros(2, 3):t():is_contiguous()) --> false
---```
---@param x gibbous.Tensor
---@return boolean
function gb.is_contiguous(x) end

---Whether a value is a tensor.
---
---```lua
---print(gb.is_tensor(gb.ones(1)), gb.is_tensor { 1 }) --> true  false
---```
---@param value any
---@return boolean
function gb.is_tensor(value) end

---The only element, as a Lua float, integer or boolean. Waits for the device.
---
---```lua
---print(gb.tensor({ { 2.5 } }):item()) --> 2.5
---```
---@param x gibbous.Tensor
---@return any
function gb.item(x) end

---The elements as nested Lua tables. Waits for the device.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:totable()[2][3]) --> 6.0
---```
---@param x gibbous.Tensor
---@return any
function gb.totable(x) end

---Iterates over i and `x[i]`.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---for i, row in x:rows() do print(i, row:sum()) end
---```
---@param x gibbous.Tensor
---@return fun(): integer?, any
function gb.rows(x) end

---Whether two tensors have one shape.
---
---```lua
---print(gb.same_shape(gb.ones(2, 3), gb.ones(3, 2))) --> false
---```
---@param x gibbous.Tensor
---@param y gibbous.Tensor
---@return boolean
function gb.same_shape(x, y) end

---Whether the shapes and all the elements are equal. NaN equals nothing.
---
---```lua
---print(gb.equal(gb.range(1, 2), gb.tensor { 1, 2 })) --> true
---```
---@param x gibbous.Tensor
---@param y gibbous.Tensor
---@return boolean
function gb.equal(x, y) end

---@class gibbous.Tolerance
---@field rtol? number 1e-5
---@field atol? number 1e-8
---@field equal_nan? boolean false

---Where abs(x − y) ≤ atol + rtol·abs(y). Infinities are close only to themselves.
---
---```lua
---local x = gb.tensor { 1, 1.1 }
---print(x:isclose(1)) --> {true, false}
---```
---@param x gibbous.Tensor
---@param y gibbous.Tensor|number
---@param options? gibbous.Tolerance
---@return gibbous.Tensor
function gb.isclose(x, y, options) end

---Whether abs(x − y) ≤ atol + rtol·abs(y) everywhere.
---
---```lua
---local x = gb.tensor { 1, 1.1 }
---print(x:allclose(1, { atol = 0.2 })) --> true
---```
---@param x gibbous.Tensor
---@param y gibbous.Tensor|number
---@param options? gibbous.Tolerance
---@return boolean
function gb.allclose(x, y, options) end

---A contiguous copy.
---
---```lua
---local x = gb.tensor { 1, 2 }
---print(x:clone():add_(1), x) --> {2, 3}  {1, 2}
---```
---@param x gibbous.Tensor
---@return gibbous.Tensor
function gb.clone(x) end

---The same values, contiguous: a view if they already are, else a copy.
---
---```lua
---print(gb.zeros(2, 3):t():contiguous():is_contiguous()) --> true
---```
---@param x gibbous.Tensor
---@return gibbous.Tensor
function gb.contiguous(x) end

---The tensor on another device or in another type; a view if nothing needs to change. Floats become integers by
---truncating and saturating, with NaN as 0.
---
---```lua
---local x = gb.tensor { -1.7, 2.9, 300 }
---print(x:to("cpu", "uint8")) --> {0, 2, 255}
---```
---@param x gibbous.Tensor
---@param ... string|gibbous.Placement a device, a type or both, or the options `device` and `dtype`
---@return gibbous.Tensor
function gb.to(x, ...) end

---Overwrites x with `source`, which is broadcast and converted. This alone takes a tensor from another device.
---
---```lua
---print(gb.zeros(2, 2):copy_(gb.tensor { 1, 2 })) --> {{1, 2}, {1, 2}}
---```
---@param x gibbous.Tensor
---@param source gibbous.Tensor|number|boolean
---@param options? gibbous.MaskOption
---@return gibbous.Tensor
function gb.copy_(x, source, options) end

---Overwrites x with start + i·step at each flat position i, from 0.
---
---```lua
---print(gb.empty(2, 2):sequence_(1, 2)) --> {{1, 3}, {5, 7}}
---```
---@param x gibbous.Tensor
---@param start? number 0
---@param step? number 1
---@return gibbous.Tensor
function gb.sequence_(x, start, step) end

---Joins tensors along an axis that they have. The type is the widest of theirs.
---
---```lua
---print(gb.cat { gb.ones(2), gb.zeros(1) }) --> {1, 1, 0}
---```
---@param list gibbous.Tensor[]
---@param axis? integer 1
---@return gibbous.Tensor
function gb.cat(list, axis) end

---Joins tensors of one shape along a new axis.
---
---```lua
---print(gb.stack { gb.ones(2), gb.zeros(2) }) --> {{1, 1}, {0, 0}}
---```
---@param list gibbous.Tensor[]
---@param axis? integer 1
---@return gibbous.Tensor
function gb.stack(list, axis) end

---A copy with the order along some axes reversed.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:flip(2)) --> {{3, 2, 1}, {6, 5, 4}}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@return gibbous.Tensor
function gb.flip(x, axes) end

---A copy with the elements moved `shift` places toward the end. Those that fall off come back at the start.
---
---```lua
---print(gb.range(1, 4):roll(1)) --> {4, 1, 2, 3}
---```
---@param x gibbous.Tensor
---@param shift integer
---@param axis? integer by default, along the flattened tensor
---@return gibbous.Tensor
function gb.roll(x, shift, axis) end

---A copy with zeros above a diagonal of the last two axes.
---
---```lua
---print(gb.ones(2, 3):tril()) --> {{1, 0, 0}, {1, 1, 0}}
---```
---@param x gibbous.Tensor
---@param offset? integer 0 is the main diagonal, and 1 the one above
---@return gibbous.Tensor
function gb.tril(x, offset) end

---A copy with zeros below a diagonal of the last two axes.
---
---```lua
---print(gb.ones(2, 3):triu(1)) --> {{0, 1, 1}, {0, 0, 1}}
---```
---@param x gibbous.Tensor
---@param offset? integer 0 is the main diagonal, and 1 the one above
---@return gibbous.Tensor
function gb.triu(x, offset) end

---Releases the memory of x now, and with it the views of x. Freeing a view affects only that view. `local x <close>
---= …` does the same at the end of its block. Dropped tensors are collected without either.
---
---```lua
---local x = gb.zeros(1000)
---x:free()
---print(x)
---```
---@param x gibbous.Tensor
function gb.free(x) end
