---@meta
-- Indexing, views and selection
--
-- A key reads, or takes the assignment of a number or a tensor:
--
-- - `x[i]` and `x[{i, j}]` give a view, or a Lua value if no axis is left.
-- - `x[{ {first, last, step}, {} }]` gives a view. Ranges include both ends and clamp, as in `string.sub`; the step
--   may be negative, and `{}` is a whole axis.
-- - `x[mask]` and `x[indices]`, also inside the table, give a copy, by NumPy's rules. Of repeated indices, the last
--   assigns.
--
-- A view shares memory with x.

---@class gibbous
local gb = {}

---The same elements in another shape: a view, unless the strides require a copy.
---
---```lua
---print(gb.range(1, 6):reshape(2, -1)) --> {{1, 2, 3}, {4, 5, 6}}
---```
---@param x gibbous.Tensor
---@param ... gibbous.Shape the shape; one size may be −1
---@return gibbous.Tensor
function gb.reshape(x, ...) end

---Merges the axes from `first` to `last`: a view, unless the strides require a copy.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:flatten()) --> {1, 2, 3, 4, 5, 6}
---```
---@param x gibbous.Tensor
---@param first? integer 1
---@param last? integer −1
---@return gibbous.Tensor
function gb.flatten(x, first, last) end

---A view with all the axes reversed: the transpose of a matrix.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:t()) --> {{1, 4}, {2, 5}, {3, 6}}
---```
---@param x gibbous.Tensor
---@return gibbous.Tensor
function gb.t(x) end

---A view with two axes exchanged.
---
---```lua
---print(table.unpack(gb.zeros(2, 3, 4):transpose(1, -1):shape())) --> 4  3  2
---```
---@param x gibbous.Tensor
---@param a integer
---@param b integer
---@return gibbous.Tensor
function gb.transpose(x, a, b) end

---A view with the axes in another order.
---
---```lua
---print(table.unpack(gb.zeros(2, 3, 4):permute(3, 1, 2):shape())) --> 4  2  3
---```
---@param x gibbous.Tensor
---@param ... gibbous.Axes each axis once
---@return gibbous.Tensor
function gb.permute(x, ...) end

---A view without some axes of size 1.
---
---```lua
---print(gb.ones(1, 3, 1):squeeze()) --> {1, 1, 1}
---```
---@param x gibbous.Tensor
---@param axes? gibbous.Axes all that have size 1
---@return gibbous.Tensor
function gb.squeeze(x, axes) end

---A view with a new axis of size 1.
---
---```lua
---print(gb.range(1, 2):unsqueeze(2)) --> {{1}, {2}}
---```
---@param x gibbous.Tensor
---@param axis integer its place in the result
---@return gibbous.Tensor
function gb.unsqueeze(x, axis) end

---A view that repeats x along its axes of size 1, and along new first axes. It cannot be written to.
---
---```lua
---print(gb.range(1, 2):expand(2, -1)) --> {{1, 2}, {1, 2}}
---```
---@param x gibbous.Tensor
---@param ... gibbous.Shape the shape; −1 keeps a size
---@return gibbous.Tensor
function gb.expand(x, ...) end

---A view of a diagonal of the last two axes.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:diagonal(1)) --> {2, 6}
---```
---@param x gibbous.Tensor
---@param offset? integer 0 is the main diagonal, and 1 the one above
---@return gibbous.Tensor
function gb.diagonal(x, offset) end

---A view of `rows` × `columns` elements of a matrix, from the given row and column.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:block(1, 2, 2, 2)) --> {{2, 3}, {5, 6}}
---```
---@param x gibbous.Tensor
---@param row integer
---@param rows integer
---@param column integer
---@param columns integer
---@return gibbous.Tensor
function gb.block(x, row, rows, column, columns) end

---Views of `size` positions each along an axis. The last may be shorter.
---
---```lua
---print(table.unpack(gb.range(1, 5):split(2))) --> {1, 2}  {3, 4}  {5}
---```
---@param x gibbous.Tensor
---@param size integer
---@param axis? integer 1
---@return gibbous.Tensor[]
function gb.split(x, size, axis) end

---As `x[{…}]` with numbers and ranges, but a view even when no axis is left.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---x:slice(1, 2):fill_(0)
---print(x) --> {{1, 0, 3}, {4, 5, 6}}
---```
---@param x gibbous.Tensor
---@param ... integer|integer[] an index or a range for each axis
---@return gibbous.Tensor
function gb.slice(x, ...) end

---The slices at `indices` along an axis, which the axes of `indices` replace.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:index_select({ 3, 1 }, 2)) --> {{3, 1}, {6, 4}}
---```
---@param x gibbous.Tensor
---@param indices gibbous.Tensor|integer[]|integer
---@param axis? integer 1
---@return gibbous.Tensor
function gb.index_select(x, indices, axis) end

---One element for each of `indices`: the one at the same position, but at that index along the axis.
---
---```lua
---local x = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }
---print(x:gather({ { 3 }, { 1 } }, 2)) --> {{3}, {4}}
---```
---@param x gibbous.Tensor
---@param indices gibbous.Tensor|table with as many axes as x
---@param axis? integer 1
---@return gibbous.Tensor
function gb.gather(x, indices, axis) end

---Adds slice i of `source` to slice `indices[i]` of x. Repeated indices add up, with the same bits on every run.
---
---```lua
---print(gb.zeros(3):index_add_({ 1, 3, 1 }, gb.tensor { 10, 20, 30 })) --> {40, 0, 20}
---```
---@param x gibbous.Tensor
---@param indices gibbous.Tensor|integer[]
---@param source gibbous.Tensor|number
---@param axis? integer 1
---@return gibbous.Tensor
function gb.index_add_(x, indices, source, axis) end

---A row of indices for each element that is not 0. Waits for the device.
---
---```lua
---print(gb.eye(2):nonzero()) --> {{1, 1}, {2, 2}}
---```
---@param x gibbous.Tensor
---@return gibbous.Tensor
function gb.nonzero(x) end

---The flat positions of the elements that are not 0. Waits for the device.
---
---```lua
---print(gb.eye(2):flatnonzero()) --> {1, 4}
---```
---@param x gibbous.Tensor
---@return gibbous.Tensor
function gb.flatnonzero(x) end

---A view of the slice at one position along an axis, without that axis. The position may be a tensor, and unlike
---`x[i]` this is a view even then, so a scan can write through it. Outside a scan, a tensor is read, which waits.
---
---```lua
---print(gb.eye(2):select(-1, 2)) --> {0, 1}
---local ring = gb.zeros(2)
---gb.scan(function(t) ring:select(t % 2 + 1):add_(t) end, gb.range(1, 4))
---print(ring) --> {6, 4}
---```
---@param x gibbous.Tensor
---@param i integer|gibbous.Tensor from 1, or negative to count from the end
---@param axis? integer 1 by default
---@return gibbous.Tensor
function gb.select(x, i, axis) end

---A view of `length` positions along an axis, from `first` on. `first` may be a tensor, as in `gb.select`.
---
---```lua
---local signal = gb.tensor { 1, 2, 4, 8 }
---print(signal:narrow(2, 2)) --> {2, 4}
---print(gb.scan(function(t) return signal:narrow(t, 2):sum(1) end, gb.range(1, 3))) --> {3, 6, 12}
---```
---@param x gibbous.Tensor
---@param first integer|gibbous.Tensor from 1, or negative to count from the end
---@param length integer
---@param axis? integer 1 by default
---@return gibbous.Tensor
function gb.narrow(x, first, length, axis) end
