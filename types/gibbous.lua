---@meta gibbous
-- The module, and a tensor's keys and operators. The functions are in api/, and methods.lua makes them methods.

---@class gibbous.Tensor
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
local gb = {}

return gb
