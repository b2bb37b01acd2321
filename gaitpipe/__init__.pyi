from .api.cameras import group as group
from .api.cameras import watch as watch
from .api.recognition import enroll as enroll
from .api.recognition import examine as examine
from .api.recognition import export_walks as export_walks
from .api.recognition import find_walks as find_walks
from .api.recognition import identify as identify
from .api.recognition import process as process
from .api.recognition import verify as verify
from .api.research import evaluate as evaluate
from .api.research import features as features
from .api.research import train as train
from .enrolment.clips import Enrolment as Enrolment
from .errors import GaitpipeError as GaitpipeError
from .evaluation import Evaluation as Evaluation
from .evaluation.features import Features as Features
from .gallery import Gallery as Gallery
from .identification import Candidate as Candidate
from .identification import Identifier as Identifier
from .identification import Result as Result
from .methods import resolve_method as resolve_method
from .methods.own_network import use_network as use_network
from .pipeline import Outcome as Outcome
from .pipeline import Pipeline as Pipeline
from .stages.walk import Walk as Walk

__version__: str
