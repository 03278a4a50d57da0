-- Deviations from the mean of each column, in float64.

---The mean is rounded, so the deviations from it are centred again. That leaves a constant exactly 0, and keeps the
---digits of values far from 0.
---@param X gibbous.Tensor
---@param skip_nan? boolean keep NaN in its place, where otherwise it spreads to its whole column
---@return gibbous.Tensor
return function(X, skip_nan)
  local deviations = X:to "float64"
  for _ = 1, 2 do
    deviations = deviations - (skip_nan and deviations:nanmean(1) or deviations:mean(1))
  end
  return deviations
end
