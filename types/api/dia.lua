---@meta
-- Diagonal sparse matrices
--
-- The [guide](../sparse.md) describes the storage, locally connected layers and the saved format.

---@class gibbous
local gb = {}

---@class gibbous.dia
gb.dia = {}

---@class gibbous.DiaOptions
---@field row_factor? integer how many consecutive rows share a column on each diagonal; 1
---@field stride? integer slots for each diagonal, at least as many as the rows; the rows
---@field dtype? "float32"|"float64" "float32"
---@field device? string by default, gb.device()

---A matrix of zeros that stores the given diagonals. Entry (i, j) is stored if j − 1 − ⌊(i − 1)/row_factor⌋, or
---simply j − i, is one of the offsets.
---
---```lua
---local A = gb.dia.new(2, 3, { 0, 1 })
---A.values:fill_(7)
---print(A:to_dense()) --> {{7, 7, 0}, {0, 7, 7}}
---```
---@param rows integer
---@param cols integer
---@param offsets integer[]|gibbous.Tensor all different; 0 is the main diagonal, and 1 the one above
---@param options? gibbous.DiaOptions
---@return gibbous.Dia
function gb.dia.new(rows, cols, offsets, options) end

---Copies the given diagonals of a dense matrix, and drops the rest. By default it keeps the device and a float type.
---
---```lua
---print(gb.dia.from_dense(gb.tensor { { 1, 2 }, { 3, 4 } }, { -1, 0 }):to_dense()) --> {{1, 0}, {3, 4}}
---```
---@param dense gibbous.Tensor
---@param offsets integer[]|gibbous.Tensor
---@param options? gibbous.DiaOptions
---@return gibbous.Dia
function gb.dia.from_dense(dense, offsets, options) end

---The zeroed weights of a locally connected layer, in which each output pixel has its own size × size filter over
---every input map. There is a row for each input pixel and a column for each output pixel, so the layer is the
---transposed product. Multiply weights and gradients by `mask()`.
---
---```lua
---local layer = gb.dia.local_filters(4, 3, 3, 1, 1)
---layer.values:copy_(layer:mask())
---print(layer:matvec(gb.ones(12), { transpose = true }):reshape(3, 4)[2]) --> {6, 9, 9, 6}
---```
---@param width integer of the images
---@param height integer
---@param size integer at most the width and the height
---@param maps_in integer
---@param maps_out integer
---@param options? {dtype?: "float32"|"float64", device?: string}
---@return gibbous.Dia
function gb.dia.local_filters(width, height, size, maps_in, maps_out, options) end

---Reads a matrix that `A:save` wrote. A damaged file is an error.
---
---```lua
---gb.dia.from_dense(gb.eye(2), { 0 }):save "identity.dia"
---print(gb.dia.load("identity.dia"):to_dense()) --> {{1, 0}, {0, 1}}
---```
---@param path string
---@param options? {device?: string}
---@return gibbous.Dia
function gb.dia.load(path, options) end

---@class gibbous.Dia
---@field values gibbous.Tensor diagonals × stride: `values[{d, i}]` is row i's entry on the d-th diagonal
---@field rows integer this and the rest are fixed
---@field cols integer
---@field offsets integer[]
---@field row_factor integer
---@field stride integer
local Dia = {}

---@class gibbous.DiaProductOptions
---@field transpose? boolean multiply by Aᵀ; false
---@field out? gibbous.Tensor gets alpha·product + beta·out
---@field alpha? number 1
---@field beta? number 0, and then `out` is not read

---A·v, or Aᵀ·v. The result is float64 if A or v is.
---
---```lua
---local A = gb.dia.from_dense(gb.tensor { { 1, 2 }, { 0, 3 } }, { 0, 1 })
---print(A:matvec(gb.ones(2)), A:matvec(gb.ones(2), { transpose = true })) --> {3, 3}  {1, 5}
---```
---@param v gibbous.Tensor
---@param options? gibbous.DiaProductOptions
---@return gibbous.Tensor
function Dia:matvec(v, options) end

---A·b, or Aᵀ·b, for a dense matrix b. With samples in the rows of X, `A:matmul(X:t()):t()` copies nothing.
---
---```lua
---local A = gb.dia.from_dense(gb.tensor { { 1, 2 }, { 0, 3 } }, { 0, 1 })
---print(A:matmul(gb.eye(2), { alpha = 2 })) --> {{2, 4}, {0, 6}}
---```
---@param b gibbous.Tensor
---@param options? gibbous.DiaProductOptions
---@return gibbous.Tensor
function Dia:matmul(b, options) end

---a·bᵀ at the entries that this matrix stores, as a new matrix of its kind: the gradient for a layer's weights. With
---`out`, a matrix of the same shape, row factor and offsets, its stored entries become alpha·a·bᵀ + beta·out.
---
---```lua
---local A = gb.dia.new(2, 2, { 0 })
---A:sampled_matmul(gb.tensor { { 1, 2 }, { 3, 4 } }, gb.ones(2, 2), { out = A, alpha = -1, beta = 1 })
---print(A:to_dense()) --> {{-3, 0}, {0, -7}}
---```
---@param a gibbous.Tensor rows × k, or a vector
---@param b gibbous.Tensor cols × k, or a vector
---@param options? {out?: gibbous.Dia, alpha?: number, beta?: number}
---@return gibbous.Dia
function Dia:sampled_matmul(a, b, options) end

---An entry, or 0 if it is not stored.
---
---```lua
---local A = gb.dia.from_dense(gb.ones(3, 3), { 1 })
---print(A:get(1, 2), A:get(-1, 1)) --> 1  0
---```
---@param row integer
---@param column integer
---@return number
function Dia:get(row, column) end

---Changes an entry, which must be stored.
---
---```lua
---print(gb.dia.new(2, 2, { 1 }):set(1, 2, 5):to_dense()) --> {{0, 5}, {0, 0}}
---```
---@param row integer
---@param column integer
---@param value number|gibbous.Tensor
---@return gibbous.Dia
function Dia:set(row, column, value) end

---Whether an entry is stored.
---
---```lua
---local A = gb.dia.new(4, 2, { 0 }, { row_factor = 2 })
---print(A:has(2, 1), A:has(2, 2)) --> true  false
---```
---@param row integer
---@param column integer
---@return boolean
function Dia:has(row, column) end

---A view of one stored diagonal, without its padding.
---
---```lua
---local A = gb.dia.new(3, 3, { -1, 0 })
---A:diagonal(-1):copy_(gb.tensor { 5, 6 })
---print(A.values) --> {{0, 5, 6}, {0, 0, 0}}
---```
---@param offset? integer 0
---@return gibbous.Tensor
function Dia:diagonal(offset) end

---The mean of each diagonal, in the order of the offsets. One that lies outside the matrix gives NaN.
---
---```lua
---print(gb.dia.from_dense(gb.tensor { { 1, 2 }, { 3, 4 } }, { 1, 0 }):diagonal_means()) --> {2, 2.5}
---```
---@return gibbous.Tensor
function Dia:diagonal_means() end

---A tensor like `values`, with 0 for padding and 1 for entries. In a matrix from `local_filters` it is also 0 where a
---diagonal wraps around an edge of the image.
---
---```lua
---print(gb.dia.new(3, 3, { -1, 2 }):mask()) --> {{0, 1, 1}, {1, 0, 0}}
---```
---@return gibbous.Tensor
function Dia:mask() end

---The maps_in × size × size filter of one output pixel of `local_filters`, with 0 outside the image. The pixel itself
---is at ⌈size/2⌉ on both axes.
---
---```lua
---local layer = gb.dia.local_filters(4, 4, 3, 1, 2)
---layer.values:fill_(1)
---print(layer:extract_filter(1)[1]) --> {{0, 0, 0}, {0, 1, 1}, {0, 1, 1}}
---```
---@param column integer ((map − 1)·height + y − 1)·width + x
---@return gibbous.Tensor
function Dia:extract_filter(column) end

---The whole matrix, with zeros off the stored diagonals.
---
---```lua
---print(gb.dia.new(1, 3, { 1 }):set(1, 2, 4):to_dense()) --> {{0, 4, 0}}
---```
---@return gibbous.Tensor
function Dia:to_dense() end

---The matrix on another device or in another float type. It shares `values` if nothing needs to change.
---
---```lua
---print(gb.dia.new(2, 2, { 0 }):to("cpu", "float64"):dtype()) --> float64
---```
---@param ... string|gibbous.Placement as for a tensor's `to`
---@return gibbous.Dia
function Dia:to(...) end

---A copy with its own values.
---
---```lua
---local A = gb.dia.new(1, 1, { 0 })
---print(A:clone():set(1, 1, 2):get(1, 1), A:get(1, 1)) --> 2  0
---```
---@return gibbous.Dia
function Dia:clone() end

---Its rows and columns.
---
---```lua
---print(table.unpack(gb.dia.new(2, 3, { 0 }):shape())) --> 2  3
---```
---@return integer[]
function Dia:shape() end

---The type of its values.
---
---```lua
---print(gb.dia.new(2, 3, { 0 }):dtype()) --> float32
---```
---@return gibbous.Dtype
function Dia:dtype() end

---Where its values are.
---
---```lua
---print(gb.dia.new(2, 3, { 0 }, { device = "cpu" }):device()) --> cpu
---```
---@return string
function Dia:device() end

---Writes the matrix exactly, for `gb.dia.load`. A failed save leaves an older file whole.
---
---```lua
---gb.dia.local_filters(8, 8, 3, 1, 2):save "layer.dia"
---```
---@param path string
function Dia:save(path) end
