-- Column statistics of rows that may be streamed, or spread over ranks.
local gb = require("gibbous.core").gb

---Combines a column statistic over the pieces and the ranks.
---@param rows gibbous.Rows
---@param operation "sum"|"min"|"max"
---@param of fun(piece: gibbous.Tensor): gibbous.Tensor
---@return gibbous.Tensor
return function(rows, operation, of)
  local combine = ({ sum = gb.add_, min = gb.minimum_, max = gb.maximum_ })[operation]
  local start = ({ sum = 0, min = math.huge, max = -math.huge })[operation]
  local result = gb.full(rows.source:size(2), start, { dtype = "float64", device = rows.device })
  for _, piece in rows:pieces(true) do
    combine(result, of(piece))
  end
  return rows:across(result, operation)
end
