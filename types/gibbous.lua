---@meta gibbous
-- The types of the public interface. Functors and most methods are made from tables at run time, so they
-- share one signature here; docs/reference.md lists them.

---@alias gibbous.Dtype "float32"|"float64"|"int64"|"int32"|"uint8"|"bool"
---@alias gibbous.Axes integer|integer[]
---@alias gibbous.Shape integer|integer[]

---@class gibbous.Placement
---@field dtype? gibbous.Dtype
---@field device? string

---@class gibbous.FunctorOptions
---@field out? gibbous.Tensor
---@field mask? gibbous.Tensor

---@class gibbous.Tensor
---@field shape fun(x: gibbous.Tensor): integer[]
---@field size fun(x: gibbous.Tensor, axis: integer): integer
---@field ndim fun(x: gibbous.Tensor): integer
---@field numel fun(x: gibbous.Tensor): integer
---@field dtype fun(x: gibbous.Tensor): gibbous.Dtype
---@field device fun(x: gibbous.Tensor): string
---@field [string] function
---@field [integer|table|gibbous.Tensor] any
---@operator add(gibbous.Tensor|number): gibbous.Tensor
---@operator sub(gibbous.Tensor|number): gibbous.Tensor
---@operator mul(gibbous.Tensor|number): gibbous.Tensor
---@operator div(gibbous.Tensor|number): gibbous.Tensor
---@operator idiv(gibbous.Tensor|number): gibbous.Tensor
---@operator mod(gibbous.Tensor|number): gibbous.Tensor
---@operator pow(gibbous.Tensor|number): gibbous.Tensor
---@operator band(gibbous.Tensor): gibbous.Tensor
---@operator bor(gibbous.Tensor): gibbous.Tensor
---@operator bxor(gibbous.Tensor): gibbous.Tensor
---@operator unm: gibbous.Tensor
---@operator bnot: gibbous.Tensor
---@operator len: integer

---@class gibbous
---@field version string
---@field optim table<string, function>
---@field linalg table<string, function>
---@field stats table<string, function>
---@field knn table<string, function>
---@field som table<string, function>
---@field [string] function
local gb = {}

return gb
