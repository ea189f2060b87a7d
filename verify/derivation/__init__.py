"""From the symbolic definitions to formulas, their derivations and their numeric code."""
