---@meta gibbous.core
-- The private functions of src/bind, each described where it is defined.

---@class gibbous.core
---@field gb gibbous
---@field dtypes table<string, { bytes: integer, rank: integer, is_float: boolean }>
---@field routines table<string, function>
---@field [string] function
local core = {}

return core
