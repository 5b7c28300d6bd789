"""sqlad on Spark DataFrames. It needs the extra `spark`, on the driver and on the executors."""

from sqlad.spark.model import SparkModel, load
from sqlad.spark.sql import register
from sqlad.spark.training import dlof_train, laff_train, train

__all__ = ["SparkModel", "dlof_train", "laff_train", "load", "register", "train"]
