//! Seeded mutation of valid sources: whatever comes of it is refused with a cause, or runs.

use super::*;

const GLSL: &str = "#version 120
#extension GL_ARB_texture_rectangle : enable
#define JOIN( a , b ) a ## b
#define TWICE( x ) ( ( x ) * 2.0 )
#if defined ( TWICE ) && 3 % 2 == 1
struct Light { vec3 at ; float power [ 2 ] ; } ;
#else
#endif
uniform Light lights [ 2 ] ; uniform sampler2D maps [ 2 ] ; uniform mat2x3 m = mat2x3 ( 1.5 ) ; uniform bool on ;
varying vec4 v ; const int N = 3 ; float table [ ] = float [ ] ( 1.0 , 2 , 3e0 ) ; vec2 open [ ] ;
float shade ( const in Light light , inout vec3 n , out int k ) {
  k = int ( n . x ) ; n . zx *= mat2 ( m ) ;
  do { if ( n . y > light . power [ k ] ) return n [ k ] ; n ++ ; } while ( k ++ < N ) ;
  return dot ( normalize ( light . at ) , n ) ; }
void main ( ) { vec3 n = m * v . st ; int k ; vec4 JOIN ( su , m ) = gl_TexCoord [ 1 ] ; open [ 2 ] = v . xy ;
  for ( int i = 0 ; i < table . length ( ) ; ++ i ) { if ( on ^^ i == 1 ) continue ; else if ( ! on ) break ;
    sum += TWICE ( shade ( lights [ i ] , n , k ) ) * texture2D ( maps [ k ] , open [ 1 ] , table [ k ] ) ; }
  if ( lights [ 0 ] == Light ( n , float [ 2 ] ( 0.0 , 1.0 ) ) ) discard ;
  gl_FragColor = on ? - sum : ( k , gl_LightSource [ k ] . diffuse / dFdx ( v ) ) ; }
";

const VERTEX_PROGRAM: &str =
    "!!ARBvp1.0 OPTION ARB_position_invariant ; ADDRESS A ; TEMP r , s ; ALIAS t = s ;
ATTRIB n = vertex . normal ; OUTPUT c = result . color . front ; PARAM k = - 1.5 ;
PARAM m [ 7 ] = { state . matrix . mvp . inverse , program . env [ 0 .. 1 ] , { 1 , 2e1 } } ;
ARL A . x , n . y ; MAD r . xz , m [ A . x + 1 ] , - k , m [ 6 ] . wzyx ; LIT t , r ; LOG s . y , r . x ;
SWZ r , vertex . attrib [ 7 ] , - x , 0 , 1 , w ; XPD c , state . light [ 1 ] . half , t ; END";

const FRAGMENT_PROGRAM: &str =
    "!!ARBfp1.0 OPTION ARB_fog_exp2 ; OPTION ARB_fragment_program_shadow ; TEMP r , s ;
TXP r , fragment . texcoord [ 1 ] , texture [ 2 ] , SHADOW2D ; TXB_SAT s . rg , r , texture , CUBE ; KIL - s ;
SCS r . xy , fragment . position . x ; CMP s , r , program . local [ 3 ] , state . texenv [ 1 ] . color ;
POW result . depth , r . a , 2.0 . x ; LRP result . color , fragment . color . secondary , r , s ; END";

/// `source` with a few of its words dropped, replaced, copied or cut off.
fn mutate(source: &str, random: &mut Random) -> String {
    const STRANGE: [&str; 10] =
        ["4294967296", "65536", "0", "-1", "1e99", "\u{e9}", "\0", "\\\n", "/*", "\n#"];
    let original: Vec<_> = source.split(' ').collect();
    let mut words = original.clone();
    for _ in 0..1 + random.below(2) {
        let at = random.below(words.len());
        let first = |word: &str| word.chars().next().map(|first| (first.is_alphabetic(), first.is_numeric()));
        let alike: Vec<_> = original.iter().copied().filter(|word| first(word) == first(words[at])).collect();
        match random.below(12) {
            0 => words.truncate(at + 1),
            1 => words[at] = "",
            2 => words.insert(at, random.pick(&original)),
            3 | 4 => words[at] = random.pick(&STRANGE),
            _ if !alike.is_empty() => words[at] = random.pick(&alike),
            _ => {}
        }
    }
    words.join(" ")
}

fn fuzz(source: &str, rounds: u64, compile: impl Fn(&str) -> Result<Arc<Program>, String>) {
    compile(source).unwrap();
    let mut accepted = 0;
    for seed in 0..rounds {
        match compile(&mutate(source, &mut Random(seed))) {
            Ok(program) => {
                run(best(), &program, 1, [0.5, -2.0, 1e30, 0.0], |lane, component| {
                    (lane + component) as f32 - 4.0
                });
                accepted += 1;
            }
            Err(log) => assert!(log.contains(": "), "{log}"),
        }
    }
    assert!((rounds / 100..rounds / 2).contains(&accepted), "{accepted} of {rounds} were accepted");
}

#[test]
fn mutated_glsl_is_refused_or_runs() {
    fuzz(GLSL, 3000, build);
}

#[test]
fn mutated_arb_programs_are_refused_or_run() {
    for (source, stage) in [(VERTEX_PROGRAM, Stage::Vertex), (FRAGMENT_PROGRAM, Stage::Fragment)] {
        fuzz(source, 10_000, |text| {
            arb::assemble(text.as_bytes(), stage).map(|assembled| assembled.program).map_err(|error| {
                assert!(error.position <= text.len());
                error.message
            })
        });
    }
}
