//! A checked shader: every name is resolved and every expression has its type.

use std::sync::Arc;

use super::library::BuiltIn;
use super::types::Type;
use crate::shader::interface::{Port, Stage};
use crate::shader::state::State;

/// An index into [`Unit::variables`].
pub type VariableId = usize;
/// An index into [`Unit::functions`].
pub type FunctionId = usize;

/// One compiled shader object.
#[derive(Debug)]
pub struct Unit {
    pub(super) stage: Stage,
    pub(super) variables: Vec<Variable>,
    pub(super) functions: Vec<Function>,
    /// What runs before `main`.
    pub(super) initializers: Vec<(VariableId, Expr)>,
    /// The constants that are declared outside functions.
    pub(super) constants: Vec<VariableId>,
    pub(super) discards: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Local,
    /// A `const in` parameter.
    ReadOnly,
    Const,
    Global,
    Uniform,
    Attribute,
    Varying,
    /// A special variable, such as `gl_FragCoord`.
    Input,
    /// A special variable, such as `gl_Position`.
    Output,
}

impl Storage {
    /// Whether the shaders of a program share variables of this kind by name.
    pub fn is_linked(self) -> bool {
        !matches!(self, Self::Local | Self::ReadOnly | Self::Const)
    }

    pub fn is_writable(self, stage: Stage) -> bool {
        matches!(
            (self, stage),
            (Self::Local | Self::Global | Self::Output, _) | (Self::Varying, Stage::Vertex)
        )
    }
}

/// What each scalar of a built-in variable stands for.
#[derive(Clone, Debug)]
pub enum Meaning {
    User,
    Ports(Vec<Port>),
    State(Vec<(State, u8)>),
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub storage: Storage,
    pub meaning: Meaning,
    /// The value of a constant, or a constant initializer.
    pub value: Option<Arc<[f32]>>,
    /// For an array, one more than the highest index that the code so far can use.
    pub reach: usize,
    pub invariant: bool,
    /// `#pragma STDGL invariant(all)` applies, so the other stage may say either.
    pub all_invariant: bool,
    pub centroid: bool,
    pub used: bool,
    pub written: bool,
}

impl Variable {
    pub fn new(name: &str, ty: Type, storage: Storage) -> Self {
        Self {
            name: name.into(),
            ty,
            storage,
            meaning: Meaning::User,
            value: None,
            reach: 0,
            invariant: false,
            all_invariant: false,
            centroid: false,
            used: false,
            written: false,
        }
    }

    /// Its type, where an array that was never given a size is as long as its indices call for.
    pub fn sized_type(&self) -> Type {
        if self.ty.is_unsized() {
            self.ty.element().clone().array(self.reach.max(1))
        } else {
            self.ty.clone()
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub ty: Type,
    pub copied_in: bool,
    pub copied_out: bool,
    pub read_only: bool,
}

#[derive(Debug)]
pub struct Function {
    pub name: String,
    pub result: Type,
    pub parameters: Vec<Parameter>,
    pub body: Option<Body>,
}

impl Function {
    /// The name and parameter types, which tell overloads apart.
    pub fn signature(&self) -> String {
        let types: Vec<_> = self.parameters.iter().map(|parameter| parameter.ty.to_string()).collect();
        format!("{}({})", self.name, types.join(", "))
    }
}

#[derive(Debug)]
pub struct Body {
    pub parameters: Vec<VariableId>,
    pub statements: Vec<Statement>,
    pub effects: Effects,
}

/// What a piece of code does to the world outside it.
#[derive(Debug, Default)]
pub struct Effects {
    pub writes: Vec<VariableId>,
    pub calls: Vec<FunctionId>,
}

#[derive(Debug)]
pub enum Statement {
    Expression(Expr),
    Declare(VariableId, Option<Expr>),
    Block(Vec<Statement>),
    If(Expr, Vec<Statement>, Vec<Statement>),
    Loop(Box<Loop>),
    Return(Option<Expr>),
    Break,
    Continue,
    Discard,
}

#[derive(Debug)]
pub struct Loop {
    pub condition: Option<Expr>,
    /// False for `do`.
    pub tests_first: bool,
    pub step: Option<Expr>,
    pub body: Vec<Statement>,
    /// The locals from this one on are declared inside the body.
    pub first_local: VariableId,
    pub effects: Effects,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    Equal,
    NotEqual,
    And,
    Or,
    Xor,
    Sequence,
}

/// An operator and its right operand, with the type of the result.
#[derive(Debug)]
pub struct Link {
    pub operator: Operator,
    pub operand: Expr,
    pub ty: Type,
}

#[derive(Debug)]
pub enum Kind {
    Constant(Arc<[f32]>),
    Variable(VariableId),
    /// The scalars from an offset on.
    Field(Box<Expr>, usize),
    Swizzle(Box<Expr>, [u8; 4]),
    Index(Box<Expr>, Box<Expr>),
    Construct(Vec<Expr>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    /// Binary operators applied from the left. A list, so that a long sum is not a deep tree.
    Chain(Box<Expr>, Vec<Link>),
    Assign {
        target: Box<Expr>,
        operator: Option<Operator>,
        value: Box<Expr>,
        yields_old: bool,
    },
    Conditional(Box<[Expr; 3]>),
    Call(FunctionId, Vec<Expr>),
    BuiltIn(BuiltIn, Vec<Expr>),
}

#[derive(Debug)]
pub struct Expr {
    pub kind: Kind,
    pub ty: Type,
    /// A constant expression in the sense of GLSL 1.20 section 4.3.3.
    pub constant: bool,
    pub depth: usize,
}

impl Expr {
    pub fn new(kind: Kind, ty: Type) -> Self {
        let over = |operands: &mut dyn Iterator<Item = &Expr>| {
            operands.fold((true, 0), |(all, depth), next| (all && next.constant, next.depth.max(depth)))
        };
        let (constant, depth) = match &kind {
            Kind::Constant(_) | Kind::Variable(_) => (true, 0),
            Kind::Field(a, _) | Kind::Swizzle(a, _) | Kind::Negate(a) | Kind::Not(a) | Kind::Chain(a, _) => {
                (a.constant, a.depth)
            }
            Kind::Index(a, b) | Kind::Assign { target: a, value: b, .. } => {
                over(&mut [&**a, &**b].into_iter())
            }
            Kind::Conditional(operands) => over(&mut operands.iter()),
            Kind::Construct(list) | Kind::Call(_, list) | Kind::BuiltIn(_, list) => over(&mut list.iter()),
        };
        let constant = constant && !matches!(kind, Kind::Variable(_) | Kind::Assign { .. } | Kind::Call(..));
        Self { kind, ty, constant, depth: depth + 1 }
    }

    pub fn literal(value: f32, ty: Type) -> Self {
        Self::new(Kind::Constant([value].into()), ty)
    }

    /// This expression as the left operand of `link`.
    pub fn then(self, link: Link) -> Self {
        let mut chain = match self.kind {
            Kind::Chain(..) => self,
            _ => Self::new(Kind::Chain(Box::new(self), Vec::new()), Type::Void),
        };
        chain.ty = link.ty.clone();
        chain.constant &= link.operand.constant;
        chain.depth = chain.depth.max(link.operand.depth + 1);
        if let Kind::Chain(_, links) = &mut chain.kind {
            links.push(link);
        }
        chain
    }
}
