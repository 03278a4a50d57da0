---@meta gibbous.core
-- The private functions of src/bind, each described where it is defined.

---@class gibbous.core
---@field gb gibbous
---@field routines table<string, function>
---@field [string] function
local core = {}

return core
